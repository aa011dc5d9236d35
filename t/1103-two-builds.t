#!/bin/sh
# shellcheck disable=SC2016
# Two builds of one path, with no build IDs to tell them apart.
. "${0%/*}/lib.sh"

# run FOLDER FUNCTION NOPS
run() {
	mkdir "$1" && echo "image /bin/app 0x400000 build-id=; $2: nop $3; b $2; trace; start $2; atoms E" |
		mkcapture -r "$1" -o "$1/perf.data"
}

runs() {
	run a old 1 && run b new 5 && run c old 1 && tar -cf all.tar a b c && cs-split all.tar | cs-idmap | cs-decode >rows
}

check 'each build gets a profile, and the runs of one build are summed' '
	runs && exits 1 trace-prof -f autofdo rows 2>err && says err prof-many &&
	trace-prof -f autofdo -o whole/ rows && says whole/app@1.autofdo 1000-1004:2 && says whole/app@2.autofdo 1000-1014:1 &&
	trace-prof --partial rows | trace-prof --merge -f autofdo -o merged/ && diff -r whole merged
'

check 'so do builds that lie in two folders' '
	runs && for run in a b; do cs-split $run/perf.data | cs-idmap | cs-decode --symfs $run; done >rows &&
	exits 1 trace-prof -f autofdo rows 2>err && says err prof-many &&
	trace-sort rows | exits 1 trace-prof -f autofdo 2>err && says err prof-many
'

check 'each row is named from its own build' '
	runs && trace-sym rows | trace-filter "has(sym)" | trace-fmt -f csv -F sym | xargs >out && echo sym old new old | same out &&
	armtrace stacks all.tar >out && says out "old 4" "new 6"
'

check 'once the captures are joined, neither build names the rows of the other' '
	runs && trace-stat --by dso,off rows | trace-sym 2>err | trace-fmt -f jsonl >out && ! grep "\"sym\"" out &&
	says err "differs from capture to capture"
'
finish
