#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# rows SYM:LATENCY...: a section of spe rows.
rows() {
	{
		echo '{"type":"task","tid":1}'
		for row; do
			echo "{\"type\":\"spe\",\"sym\":\"${row%%:*}\",\"lat_total\":${row#*:}}"
		done
	} | trace-cat
}

# gives LINE...: the stat rows on standard input, as CSV.
gives() {
	trace-fmt -f csv -t stat >got && printf '%s\n' "$@" | same got
}

check 'any query gives the rows of a plain model, in any layout, whole or in shards' 'tablemodel stat 60'

check 'groups fall by their first aggregate, ties go by key, and an absent key is a group' '
	rows b:1 a:1 c:null c:2 | trace-stat --by sym | gives sym,count c,2 a,1 b,1 &&
	rows b:1 a:1 c:null c:2 | trace-stat --by lat_total | gives lat_total,count 1,2 2,1 ,1
'

check 'no rows give a count of 0 without keys, and no group with them' '
	rows | trace-stat --agg "count,sum(insns),distinct(cpu)" | gives "count,sum(insns),distinct(cpu)" 0,,0 &&
	rows | trace-stat --by sym | trace-stat -t stat | gives count 0
'

check 'shares are of all groups, and --having and --sort may use aggregates that are not shown' '
	rows a:10 a:20 b:50 c:5 d:15 >in &&
	trace-stat -b sym -a "t=sum(lat_total),share(t),t / count" --having "max(lat_total) > 5" \
		--sort "-count,t" --top 2 in | gives "sym,t,share(t),t / count" a,30,30.0,15 d,15,15.0,15
'

check 'an address stays hex, a sum is decimal, and the key type is named row_type' '
	echo "{\"type\":\"spe\",\"va\":\"0x1041\"}" | trace-cat |
		trace-stat --by "va & ~63,type,pc=va > 1" --agg "max(va),p50(va),sum(va)" |
		gives "va & ~63,row_type,pc,max(va),p50(va),sum(va)" 0x1040,spe,true,0x1041,0x1041,4161
'

check 'a sum past 64 bits becomes a float with a warning, and one that comes back is exact' '
	big="{\"\$int\":\"18446744073709551615\"}" &&
	rows "a:$big" "a:$big" | trace-stat --agg "sum(lat_total)" 2>err |
		trace-stat -t stat --agg "n=count(sum(lat_total) == 2 * 18446744073709551615)" | gives n 1 &&
	says err "does not fit in 64 bits" &&
	rows "a:$big" a:7 a:-9 | trace-stat --agg "n=sum(lat_total)" | gives n 18446744073709551613
'

check 'a sum of text gets a warning' '
	rows a:1 | trace-stat --agg "sum(sym)" >out 2>err && says err "sym has values that are not numbers"
'

check 'a histogram has powers of two or a width, and shows empty buckets' '
	rows a:0 a:5 a:7 b:-3 b:null >in &&
	trace-stat --histogram lat_total --agg count in |
		gives lat_total,below,count -4,-2,1 -2,-1,0 -1,0,0 0,1,1 1,2,0 2,4,0 4,8,2 ,,1 &&
	ten=########## &&
	trace-filter "has(lat_total)" in | trace-stat --by sym --histogram l=lat_total --bucket 5 |
		gives sym,l,below,count,share,bar a,0,5,1,25.0,$ten$ten a,5,10,2,50.0,$ten$ten$ten$ten b,-5,0,1,25.0,$ten$ten &&
	rows a:0 a:1000000 | trace-stat --histogram lat_total --bucket 1 --agg count |
		gives lat_total,below,count 0,1,1 1000000,1000001,1
'

check 'shards that are all empty, and histograms, merge to the unsplit stream' '
	for query in "--agg count,max(pc)" "--by sym" "--histogram lat_total --having count>1"; do
		rows | trace-stat --only $query >want &&
		for k in 1 2; do rows | trace-stat $query --partial; done | trace-stat --merge --only | cmp - want &&
		rows a:1 a:9 b:9 | trace-stat --only $query >want &&
		for row in b:9 "" "a:9 a:1"; do rows $row | trace-stat $query --partial; done |
			trace-stat --merge --only | cmp - want || exit 1
	done
'

check 'a group with many values merges exactly' '
	rows $(seq -f a:%g 9000) | trace-stat --agg "distinct(lat_total),p99.9(lat_total)" --partial >part &&
	trace-stat --merge part part | gives "distinct(lat_total),p99.9(lat_total)" 9000,8991
'

check '--merge may ask for anything that the partial rows can answer' '
	rows a:1 a:3 b:9 | trace-stat --by sym --agg "sum(lat_total),p99(lat_total)" --partial >part &&
	trace-stat --merge --agg "mean(lat_total),median(lat_total)" --sort sym --top 1 part |
		gives "sym,mean(lat_total),median(lat_total)" a,2.0,1 &&
	exits 1 trace-stat --merge --agg "max(pc)" part >out 2>err && says err "lack max(pc)" &&
	exits 1 trace-stat --merge --by cpu part >out 2>err && says err "not made with --by"
'

check 'a merge of the wrong things fails, and says what is missing' '
	rows a:1 >in && trace-stat --partial in >one && trace-stat --by sym --partial in >other &&
	exits 1 trace-stat --merge one other >out 2>err && says err "different options" &&
	exits 1 trace-stat --merge in >out 2>err && says err --partial &&
	trace-stat in | exits 1 trace-stat --merge one - >out 2>err && says err --partial &&
	exits 1 trace-stat one >out 2>err && says err --merge &&
	trace-fmt -f jsonl one | sed "s/\"count\":1/\"count\":\"x\"/" | trace-cat |
		exits 1 trace-stat --merge >out 2>err && says err damaged
'

check 'a cut stream gives the totals so far, and fails' '
	rows a:1 a:2 | head -c -3 | exits 1 trace-stat >out && exits 1 trace-fmt -f csv -t stat out >got &&
	printf "count\n2\n" | same got &&
	exits 1 trace-stat >out && exits 1 trace-fmt -f jsonl -t stat out >got && ! grep count got
'

check 'a comparison puts the largest difference first' '
	rows a:10 b:5 c:1 | trace-stat --by sym --agg "sum(lat_total),max(lat_total),bar" >old &&
	rows a:5 b:5 d:7 | trace-stat --by sym --agg "sum(lat_total),max(lat_total),bar" >new &&
	trace-stat --compare old new | trace-fmt -f csv | sed 1d >got &&
	printf "%s\n" d,,7,7,,,7,, a,10,5,-5,-50.0,10,5,-5,-50.0 c,1,,-1,-100.0,1,,, b,5,5,0,0.0,5,5,0,0.0 | same got &&
	trace-stat --compare --having "delta(sum(lat_total)) < 0" --sort "-sym" --top 1 old - <new |
		trace-fmt -f csv -F sym >got && printf "sym\nc\n" | same got
'

check 'a comparison needs two results whose keys it knows' '
	rows a:1 b:1 >in && trace-stat --by sym,lat_total --agg n=count in >result &&
	exits 1 trace-stat --compare result result >out 2>err && says err --by &&
	exits 1 trace-stat --compare --by lat_total result result >out 2>err && says err "same keys" &&
	exits 1 trace-stat --compare result in >out 2>err && says err "through trace-stat" &&
	exits 1 trace-stat --compare --by sym --sort nosuch result result >out 2>err && says err nosuch &&
	exits 2 trace-stat --compare result &&
	trace-stat --compare --by sym,lat_total result result | trace-fmt -f csv | head -n 2 >got &&
	printf "sym,lat_total,old(n),new(n),delta(n),change(n)\na,1,1,1,0,0.0\n" | same got
'

check 'a bad query is bad usage, with its option and place' '
	refused() { words=$1 && shift && exits 2 trace-stat "$@" 2>err && says err "$words" "^"; } &&
	refused "--agg: insns is neither" --agg count,insns &&
	refused "--having: cpu is neither" --having "cpu > 1" &&
	refused "p0 to p100" --agg "p101(insns)" &&
	refused "two columns" --by count &&
	refused "goes with --histogram" --bucket 4 &&
	refused "above 0" --histogram insns --bucket 0 &&
	refused "--by: expected" --by "cpu,," &&
	refused "whole number" --top many &&
	refused "at most 120" --agg "$(seq -s, -f "sum(%g)" 121)"
'

check 'a misspelt field is told' '
	rows a:1 >in &&
	trace-stat --agg "sum(lat_totl)" in 2>err >out && says err lat_totl "lat_total sym"
'
finish
