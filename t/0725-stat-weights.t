#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# rows 'SYM LINE LATENCY PERIOD'...
rows() {
	for row; do
		# shellcheck disable=SC2086
		printf '{"type":"spe","sym":"%s","line":"%s","lat_total":%s,"period":%s}\n' $row
	done | trace-cat
}

csv() {
	trace-stat "$@" | trace-fmt -f csv
}

check 'a weight counts in shares, means, percentiles and weighted(), in one table or many' '
	rows "f a 10 1" "f a 10 1" "f a 10 1" >often && rows "f a 50 5" "g b 7 5" >seldom &&
	trace-sort --by sym often seldom >mixed &&
	set -- -w period --by sym \
		--agg "count,sum=sum(lat_total),w=weighted(lat_total),all=weighted(1),share,mean=mean(lat_total),p50=p50(lat_total),f=weighted(lat_total / 4.0)" &&
	csv "$@" often seldom >want && cut -d, -f1-5,7- want >out &&
	same out <<-EOF &&
		sym,count,sum,w,all,mean,p50,f
		f,4,80,280,8,35.0,50,70.0
		g,1,7,35,5,7.0,7,8.75
	EOF
	says want ,61.53 && csv "$@" mixed | same want &&
	for part in often seldom; do trace-stat "$@" --partial $part; done | csv --merge | same want
'

check 'an absent weight is 1, and a bad one is told of' '
	rows "f a 1 null" "f a 1 0" "f a 1 2" >in && csv -w period -a "n=weighted(1)" in >out 2>err &&
	printf "n\n3\n" | same out && same err </dev/null &&
	csv -w sym -a share in 2>err && says err "count as 1"
'

check 'several modes are of one row' '
	rows "add z 1 1" "zap a 1 1" "zap b 1 1" >1 && rows "zap b 1 1" "mid m 1 5" >2 &&
	set -- -a "s=mode(sym),l=mode(line),none=mode(va)" &&
	csv "$@" 1 2 >out && printf "s,l,none\nzap,b,\n" | same out &&
	for part in 1 2; do trace-stat "$@" --partial $part; done >parts && csv --merge parts | same out &&
	exits 1 trace-stat --merge -a "mode(line)" parts &&
	csv "$@" -w period 1 2 >out && says out mid,m,
'

check 'a key of --per comes last, and only if it has a value' '
	rows "f a 1 1" "f b 1 1" >in &&
	csv --by sym --per capture in >out && printf "sym,count\nf,2\n" | same out &&
	csv --by sym --per line in >out && printf "sym,count,line\nf,1,a\nf,1,b\n" | same out &&
	trace-stat --by sym --per line --partial in | csv --merge | same out &&
	csv --by line --per line in >out && printf "line,count\na,1\nb,1\n" | same out
'
finish
