#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# Makes a folder that holds what the examples name, as the tour says to, and enters it.
samples() {
	mkdir "$1" && cd "$1" && tar -xf "$(armtrace --data-dir)/samples.tar.gz" && cd samples || exit
}

# An example must find the Python module by itself.
unset PYTHONPATH

check 'the samples draw no warning' '
	samples here && for capture in etm.data thread.data spe.data; do
		trace-info --symfs root $capture >out && ! grep -E "^(stop|loss|skew) " out || exit
	done
'

check 'the firmware sample is what mkfirmware describes' '
	mkfirmware && cmp fw.elf "$DATA/firmware/fw.elf" && cmp swo.bin "$DATA/firmware/swo.bin"
'

check 'a missing program skips only the rest of its block' '
	printf "    \$ no-such-program\n    \$ false\nText.\n    \$ echo 1\n    1\n" >page && exits 77 examples page &&
	sed "\$s/1/2/" page >wrong && exits 1 examples wrong
'

check 'the runner keeps what an example exports, and the folder that it enters' '
	printf "    \$ %s\n" "export A=1" "mkdir b && cd b" "echo \$A \${PWD##*/}" >page && echo "    1 b" >>page &&
	examples page
'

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
