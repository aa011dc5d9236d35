#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# Makes a folder that holds what the examples name, and enters it.
samples() {
	mkdir -p "$1/root" "$1/t" && cd "$1" &&
		cp "$DATA/coresight/etm4-percpu/perf.data" etm.data &&
		cp "$DATA/coresight/etm4-basic/perf.data" thread.data &&
		cp "$DATA/spe/cpu-context/perf.data" spe.data &&
		cp -R "$DATA/coresight/root/." "$DATA/spe/root/." root &&
		ln -s "$DATA" t/data && mkfirmware
}

# The examples' python3 must be the one that has msgpack.
mkdir "$SCRATCH/bin"
ln -s /usr/bin/python3 "$SCRATCH/bin"
export PATH="$SCRATCH/bin:$PATH" PYTHONPATH="$TOP/common/stream"

check 'the runner takes right output, and refuses wrong output or a hidden failure' '
	printf "Text.\n\n    \$ seq 5 |\n      cat\n    1\n    ...\n    5\n" >right && examples right &&
	sed "\$s/5/4/" right >wrong && exits 1 examples wrong &&
	printf ".Dd x\n.Bd -literal\n\$ echo 1; false\n1\n.Ed\n" >fails && exits 1 examples fails
'

for page in "$TOP/README" "$TOP"/man/*; do
	name="the examples of ${page##*/} print what they show"
	case $page in
	*.[57]) grep -q '^\$ ' "$page" || continue ;;
	esac
	(samples "$SCRATCH/${page##*/}" && examples "$page") >"$SCRATCH/said" 2>&1
	status=$?
	if [ "$status" -eq 77 ]; then
		skip "$name" "$(cat "$SCRATCH/said")"
	else
		check "$name" 'cat "$SCRATCH/said" && [ "$status" -eq 0 ]'
	fi
done
finish
