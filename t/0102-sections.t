#!/bin/sh
# shellcheck disable=SC2016
# A stage that dies between two sections, and a merge that lacks a shard, fail the last stage.
. "${0%/*}/lib.sh"

ETM=$DATA/coresight/etm4-basic/perf.data
SPE=$DATA/spe/cpu-context/perf.data
ROOT=$DATA/coresight/root
cs-split "$ETM" >"$SCRATCH/chunks"
echo '{"type":"spe","cpu":1}' | trace-cat >"$SCRATCH/row"
cp "$ETM" "$SCRATCH/etm"
cp "$SPE" "$SCRATCH/spe"
export PYTHONPATH="$TOP/common/stream"
echo 'import armtrace; armtrace.run(lambda rows: rows)' >"$SCRATCH/copy.py"

# killed_waiting FILE COMMAND...: the command reads the file and then a pipe that stays silent, and
# is killed once it has written something. That is left in `out`.
killed_waiting() {
	first=$1
	shift
	mkfifo held && exec 3<>held && : >out || return
	if [ "$1" = /usr/bin/python3 ]; then
		cat "$first" >&3
		"$@" <held >out &
	else
		"$@" "$first" held >out &
	fi
	while [ ! -s out ] && kill -0 $!; do sleep 0.01; done
	kill -9 $!
	! wait $!
}

while read -r input command; do
	check "$command is killed with a file still to read" '
		killed_waiting "$SCRATCH/$input" $command && exits 1 trace-cat out >/dev/null 2>err && says err "cut short"
	'
done <<-EOF
	chunks cs-idmap
	row trace-filter true
	row trace-fmt -f jsonl
EOF

check 'a Python filter is killed between two sections' '
	killed_waiting "$SCRATCH/row" /usr/bin/python3 "$SCRATCH/copy.py" && exits 1 trace-fmt out 2>err && says err "cut short"
'

check 'a stream that stops just after a section is cut short, if another was to follow' '
	for writer in "cs-split $SCRATCH/etm $SCRATCH/etm" "spe-decode $SCRATCH/spe $SCRATCH/spe" "trace-cat $SCRATCH/row $SCRATCH/row"; do
		$writer >whole && trace-fmt -t none whole &&
		head -c $(($(grep -abo "end.more" whole | cut -d : -f 1) + 9)) whole >cut &&
		exits 1 trace-fmt -t none cut 2>err && says err "between sections" || exit
	done &&
	exits 1 /usr/bin/python3 "$SCRATCH/copy.py" <cut >out 2>err && says err "between sections" &&
	/usr/bin/python3 "$SCRATCH/copy.py" <whole | trace-fmt -f jsonl >lines && trace-cat lines >out &&
	head -n 3 lines | exits 1 trace-cat >out 2>err && says err "between sections"
'

# needs_all MERGE...: the files K.N are partial results of shard K/N.
needs_all() {
	"$@" 3.3 1.3 2.3 >out &&
		exits 1 "$@" 1.3 3.3 >out 2>err && says err "shard 2/3" missing &&
		exits 1 "$@" 1.3 2.3 2.3 3.3 >out 2>err && says err "shard 2/3" "more often" &&
		exits 1 "$@" 1.1 1.3 2.3 3.3 >out 2>err && says err "into 1 shards and into 3" &&
		"$@" --partial 1.3 2.3 >two && "$@" two 3.3 >out && exits 1 "$@" two >out
}

for share in 1/1 1/3 2/3 3/3; do
	trace-shard $share "$SCRATCH/chunks" | cs-idmap | cs-decode --symfs "$ROOT" >"$SCRATCH/${share%/*}.${share#*/}"
done

while read -r command; do
	check "$command --merge needs each shard once" '
		for part in 1.1 1.3 2.3 3.3; do $command --partial "$SCRATCH/$part" >$part || exit; done &&
		needs_all $command --merge
	'
done <<-EOF
	trace-stat
	trace-stat --only
	trace-prof -f autofdo
	cs-calls
EOF

check 'shards of SPE are checked too, whatever path led to the capture, and apart for each capture' '
	for share in 1/1 1/3 2/3; do
		spe-decode --shard $share "$SPE" | trace-stat --only --partial >${share%/*}.${share#*/} || exit
	done &&
	spe-decode --shard 3/3 <"$SPE" | trace-stat --only --partial >3.3 &&
	needs_all trace-stat --merge &&
	for k in 1 2 3; do trace-stat --only --partial "$SCRATCH/$k.3" >other$k || exit; done &&
	trace-stat --merge ?.3 other? >out && exits 1 trace-stat --merge 1.3 2.3 other3 >out
'
finish
