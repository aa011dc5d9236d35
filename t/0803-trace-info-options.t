#!/bin/sh
# shellcheck disable=SC2016
# The options that trace-info takes for decoding.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

check 'a framing, --skip, --unit, --cpu and --image' '
	mksnapshot s && { printf abcde && cat s/trace.bin; } >late.bin &&
	set -- --raw=frames --unit cortex-a53 --cpu 0x10:5 --image s/mem/code.bin@0x8000 late.bin &&
	account "sources[0][\"cpu\"], sources[0][\"rows\"]" --skip 5 "$@" >got &&
	echo 5 3 | same got && exits 1 trace-info --skip 4 "$@" >out
'

check '--trust-time' '
	printf "cpu 0 TS_SOURCE=0\ntrace; start main; atoms E\n" | record &&
	trace-info --symfs root perf.data >out && says out time-foreign &&
	trace-info --symfs root --trust-time -j 2 --hw-id sink perf.data >out && says out "findings  none"
'

check '--engine' '
	printf "cpu 0 TRCCONFIGR=0x100\ntrace; start main; atoms E\n" | record &&
	trace-info --symfs root --engine native perf.data >out &&
	exits 1 trace-info --symfs root --engine opencsd perf.data >out && says out unsupported-trace
'

check '--core' '
	trace-info --json --core 1:neoverse-v2 "$DATA/spe/cpu-context/perf.data" >out &&
	[ "$(grep -o "\"core\":\"neoverse-v2\"" out | wc -l)" -eq 1 ]
'

check 'what only a CoreSight buffer could use is refused for one of SPE' '
	printf "cpu 0 spe\nspe 0; sample 4\n" | mkcapture format=bare -o spe.bin &&
	trace-info --raw --spe spe.bin >out &&
	for option in --skip=64 --raw=frames --unit=etm4 --cpu=1:1; do
		exits 2 trace-info --raw --spe $option spe.bin || exit
	done
'
finish
