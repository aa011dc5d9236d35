#!/bin/sh
# shellcheck disable=SC2016
# A filter of the user's may put any value in any field. No tool may crash, hang or write a bad frame.
. "${0%/*}/lib.sh"

ROOT=$DATA/coresight/root
# For a longer search: SEEDS='100 2000' t/1403-nonsense-rows.t
SEEDS=${SEEDS:-1 6}

# survive COMMAND...: each, given streams that are garbled from standard input.
survive() {
	# shellcheck disable=SC2086 # two numbers
	mkdir odd && (cd odd && garble $SEEDS) || return
	for file in odd/*; do
		for command; do
			eval "timeout 60 $command" <"$file" >out 2>err
			status=$?
			[ $status -le 1 ] && ! { trace-cat out 2>&1 >/dev/null | grep "^trace-cat: out: byte"; } && continue
			echo "status $status: $command <$file" && tail -n 30 err && return 1
		done
	done
}

chunks() {
	cs-split "$DATA/coresight/$1/perf.data"
}

flow() {
	chunks "$1" | cs-idmap | cs-decode --symfs "$ROOT"
}

samples() {
	spe-decode --symfs "$DATA/spe/root" "$DATA/spe/cpu-context/perf.data"
}

check 'chunks without a unit' '
	chunks etm4-percpu | cut-chunks 300 | survive cs-idmap "cs-idmap --hw-id cpu-list --unit ete" "trace-shard 2/3"
'

for case in etm4-percpu kcore ptm; do
	check "chunks and their context: $case" '
		chunks $case | cs-idmap | cut-chunks 300 |
			survive "cs-decode -j 2 --symfs $ROOT" "cs-decode --summary --engine opencsd --symfs $ROOT" "cs-decode --packets"
	'
done

for case in pie-fork-exec kcore etm4-a32; do
	check "flow: $case" '
		flow $case | survive cs-insn "cs-calls -i" "cs-calls -f folded" "cs-calls -f timeline" "cs-calls -f pprof" \
			"trace-sym --source" "trace-prof -f lcov" "trace-prof -f bolt -o dir/" \
			"trace-prof -f llvm -o dir/" "trace-prof --partial" trace-fmt trace-report
	'
done

check 'samples' '
	samples | survive trace-sym trace-report "trace-prof -f autofdo -o dir/" "trace-prof -f pprof" \
		trace-fmt "trace-fmt -f csv" "trace-fmt -f jsonl" \
		"trace-sort --by -va,events" "trace-filter -C 2 --per cpu \"lat_total > 9 || comm ~ \\\"a\\\"\"" \
		"trace-stat --by op,va --agg \"sum(pc),p90(lat_total),distinct(pa),mean(ts),share,bar\"" \
		"trace-stat --histogram lat_total"
'

check 'instructions, calls and packets as text' '
	flow etm4-basic | trace-filter --read-all --first 50 >flow &&
	{ cs-insn flow | trace-sym --source && cs-calls flow && chunks etm4-basic | cs-idmap | cs-decode --packets; } |
		survive trace-fmt "trace-fmt -a"
'

check 'partial sums' '
	samples | trace-stat --partial --by op,pc --agg "sum(va),min(ts),median(lat_total),distinct(pa),mean(va),share" |
		survive "trace-stat --merge" "trace-stat --merge --partial"
'

check 'sums to compare' '
	samples | trace-stat --by op,pc --agg "count,mean(lat_total),share" >old &&
	survive "trace-stat --compare old -" trace-fmt <old
'

check 'partial profiles' '
	flow etm4-basic | trace-prof --partial | survive "trace-prof --merge -f lcov" "trace-prof --merge -f bolt"
'

check 'partial stacks' '
	flow etm4-basic | cs-calls --partial | survive "cs-calls --merge"
'
finish
