#!/bin/sh
# shellcheck disable=SC2016
# A result holds what was asked for and no more, and says what it is even with no rows.
. "${0%/*}/lib.sh"

SPE=$DATA/spe/cpu-context/perf.data
tar -cf "$SCRATCH/spe.tar" -C "${SPE%/*}" perf.data -C "$DATA/spe/root" .
spe-decode "$SCRATCH/spe.tar" >"$SCRATCH/samples"

# The types in the JSON Lines on standard input, but for findings.
types() {
	cut -d '"' -f 4 | grep -v '^\$\|^finding' | sort -u | xargs
}

stream_types() {
	trace-fmt -f jsonl | types
}

check 'the JSON Lines of a recipe hold no context, while trace-fmt alone loses none' '
	test "$(armtrace list -f jsonl "$SCRATCH/spe.tar" | types)" = spe &&
	test "$(armtrace last -f jsonl "$SCRATCH/spe.tar" | types)" = spe &&
	test "$(armtrace packets -f jsonl "$SCRATCH/spe.tar" | types)" = packet &&
	trace-filter --first 1 --read-all true "$SCRATCH/samples" | trace-fmt -f jsonl | trace-cat | trace-sym |
		trace-fmt -f csv -F sym >out && says out classify
'

check 'sums hold no context, unless they have yet to be named' '
	for how in "" "-t spe"; do
		test "$(trace-sym "$SCRATCH/samples" | trace-stat $how --by sym,dso,off | stream_types)" = stat &&
		test "$(trace-stat $how --partial "$SCRATCH/samples" | stream_types)" = partial &&
		trace-stat $how --by dso,off --top 1 "$SCRATCH/samples" >sums &&
		test "$(stream_types <sums)" = "map memory stat" &&
		trace-sym sums | trace-fmt -f csv -F sym >out && says out classify &&
		trace-stat $how --by dso,off --top 1 --partial "$SCRATCH/samples" | trace-stat --merge | trace-sym |
			trace-fmt -f csv -F sym | same out || exit
	done
'

check 'rows that trace-stat passes on keep their context' '
	trace-stat -t task "$SCRATCH/samples" | trace-sym | trace-fmt -f csv -t spe -F sym >out && says out classify &&
	cs-split "$DATA/coresight/etm4-basic/perf.data" | trace-stat -t task | cs-idmap |
		cs-decode --symfs "$DATA/coresight/root" | trace-fmt -t flow >out && says out demo
'

check 'CSV of no rows has a header' '
	trace-filter false "$SCRATCH/samples" >none &&
	trace-stat --by cpu --agg "count,n=max(pc)" none | trace-sort | trace-fmt -f csv >out && echo cpu,count,n | same out &&
	trace-stat --by op "$SCRATCH/samples" | trace-filter "count < 0" | trace-fmt -f csv >out && echo op,count | same out &&
	trace-fmt -f csv none >out && says out ,pc, && test "$(wc -l <out)" = 1 &&
	trace-fmt -f csv -t call none >out && says out ,duration, &&
	trace-cat --records none | trace-fmt -f csv >out && echo type | same out
'

# loads SYM:LATENCY...
loads() {
	for load; do echo "{\"type\":\"spe\",\"sym\":\"${load%:*}\",\"lat_total\":${load#*:},\"va\":8}"; done | trace-cat
}

check 'a mean of no rows has no change, whatever its column is called' '
	columns="n=count,k=sum(lat_total) / 2,wait=mean(lat_total),count=max(lat_total),each=k / n,at=min(va)" &&
	loads a:8 b:8 | trace-stat --by sym --agg "$columns" | trace-sort --by sym | trace-fmt -f jsonl | trace-cat >old &&
	loads a:4 | trace-stat --by sym --agg "$columns" >new &&
	trace-stat --compare --by sym --sort sym old new |
		trace-fmt -f csv -F "change(n),change(k),change(wait),change(count),change(each),change(at)" | sed 1d >out &&
	printf "%s\n" 0.0,-50.0,-50.0,-50.0,-50.0,0.0 -100.0,-100.0,,,, | same out
'

check 'a group that --top has cut off did not fall to 0' '
	loads a:1 a:1 b:1 | trace-stat --by sym --top 2 >old &&
	loads a:1 b:1 c:1 c:1 c:1 d:1 d:1 | trace-stat --by sym --top 2 >new &&
	trace-stat --compare old new | trace-fmt -f csv -F "sym,delta(count)" | sed 1d >out &&
	printf "%s\n" c,3 a, d,2 b, | same out
'

check 'a table with no rows has its heading as text too' '
	trace-stat --by cpu --agg n=count --having "n < 0" "$SCRATCH/samples" | trace-fmt | xargs >out &&
	echo cpu n | same out &&
	trace-filter false "$SCRATCH/samples" | trace-fmt -F pc,op | xargs >out && echo pc op | same out
'
finish
