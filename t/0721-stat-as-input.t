#!/bin/sh
# shellcheck disable=SC2016
# Results of trace-stat as the input of other tools.
. "${0%/*}/lib.sh"

spe-decode --symfs "$DATA/spe/root" "$DATA/spe/cpu-context/perf.data" >"$SCRATCH/samples"
export SAMPLES="$SCRATCH/samples"

header() {
	trace-fmt -f csv | sed -n 1p
}

check 'columns keep their order when the first rows lack one, or one turns constant' '
	trace-stat --by source,op --agg "max(va),count" "$SAMPLES" >sums &&
	for repack in cat "trace-cat --records"; do
		for stage in "trace-sort --by -count" "trace-filter op==\"load\"" "trace-filter --last 3"; do
			test "$($repack <sums | $stage | header)" = "source,op,max(va),count" || exit 1
		done
	done
'

check 'trace-sym puts its columns last, also those that are the same in every row' '
	trace-stat --by dso,off,image --top 2 "$SAMPLES" | trace-sym --no-lines >named &&
	test "$(header <named)" = dso,off,image,count,sym,sym_off &&
	trace-fmt -f csv -F sym named >out && printf "%s\n" sym classify classify | same out
'

check 'sums that have lost the image say how to keep it' '
	trace-stat --by dso,off --top 2 "$SAMPLES" | trace-sym 2>err >named && says err "add image to its keys"
'
finish
