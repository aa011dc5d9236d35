#!/bin/sh
# shellcheck disable=SC2016
# How a failure travels down a pipeline, which the tool loops decide for every tool.
. "${0%/*}/lib.sh"

ETM=$DATA/coresight/etm4-basic/perf.data
SPE=$DATA/spe/cpu-context/perf.data
cs-split "$ETM" | cs-idmap >"$SCRATCH/chunks"
cs-decode --symfs "$DATA/coresight/root" "$SCRATCH/chunks" >"$SCRATCH/flow"
cp "$SPE" "$SCRATCH/spe"

while read -r input command; do
	check "$command that cannot start says why in its stream" '
		exits 1 $command --symfs absent "$SCRATCH/$input" >stream 2>err && says err absent &&
		exits 1 trace-fmt stream >out 2>err && says err "${command%% *}: --symfs absent"
	'
done <<-EOF
	chunks cs-decode
	spe spe-decode
	flow cs-insn
	flow cs-calls
	flow trace-sym
	flow trace-prof --partial
EOF

check 'stages that share a wrong option pass on the first complaint' '
	cs-decode --symfs absent "$SCRATCH/chunks" | cs-insn --symfs absent | trace-sym --symfs absent |
		exits 1 trace-fmt 2>err && says err "an earlier stage failed: cs-decode: --symfs absent"
'

check 'with ARMTRACE_OWN_FAILURES only the stage that failed speaks, and the last still fails' '
	export ARMTRACE_OWN_FAILURES=1 && echo junk >junk.data && cp "$ETM" good.data &&
	for files in absent.data junk.data "junk.data good.data"; do
		{ cs-split $files | cs-idmap | cs-decode --symfs "$DATA/coresight/root" | trace-sym | exits 1 trace-fmt; } >out 2>err &&
		[ "$(grep -c "${files%% *}\|not-a-capture" err)" -eq 1 ] && ! grep "earlier stage" err || exit
	done &&
	head -c -1 "$SCRATCH/flow" >cut && exits 1 trace-fmt cut >out 2>err && says err "cut short"
'

check 'the finding that a failure spells out is named in $end, and printed once' '
	head -c 20000 "$DATA/coresight/etm4-percpu/perf.data" >cut.data &&
	cs-split cut.data 2>/dev/null | cs-idmap 2>/dev/null | exits 1 cs-decode --symfs "$DATA/coresight/root" >stream 2>err &&
	tail -c 20 stream | grep -aq "finding.unfinished" && ! grep "^cs-decode: unfinished" err
'

check '--one-of-many names a lone capture as several files would' '
	cp "$ETM" a.data && cp "$SPE" b.data &&
	cs-split --one-of-many a.data | trace-fmt -f csv -t chunk -F capture | uniq >out &&
	spe-decode --one-of-many b.data | trace-fmt -f csv -F capture | uniq >>out &&
	printf "capture\na.data\ncapture\nb.data\n" | same out
'
finish
