#!/bin/sh
# shellcheck disable=SC2016
# After a signal, what was decoded has come out, and nothing is left behind.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"
. "${0%/*}/faults.sh"

# soon COMMAND...: waits until it succeeds.
soon() {
	for _ in $(seq 600); do
		"$@" && return
		sleep 0.1
	done
	return 1
}

spools() {
	readlink "/proc/$pid"/fd/* | grep -q "^$(pwd -P)/tmp/"
}

# interrupt FILE CONDITION COMMAND...: feeds it the file and no end, and sends SIGINT once the condition holds.
interrupt() {
	file=$1 condition=$2
	shift 2
	mkdir tmp && mkfifo in || return
	TMPDIR=$PWD/tmp env --default-signal=INT "$@" <in >out &
	pid=$!
	exec 3>in
	cat "$file" >&3 && soon "$condition"
	ready=$?
	kill -INT $pid
	exec 3>&-
	exits 130 wait $pid && test $ready = 0 && rmdir tmp && rm in
}

has_rows() {
	test "$(rows chunk,spe type <out 2>/dev/null | wc -l)" -ge 3
}

check 'SIGINT on a live pipe leaves the rows so far, in a stream that says it was cut' '
	trace coresight format=pipe && interrupt perf.data has_rows cs-split &&
	exits 1 ranges --symfs root <out >got 2>err && says err "cut short" && test "$(wc -l <got)" = 3 &&
	trace spe format=pipe && interrupt perf.data has_rows spe-decode --unordered &&
	exits 1 rows spe pc <out >got 2>err && says err "cut short" && test "$(wc -l <got)" = 3
'

check 'SIGINT while a capture is copied leaves nothing' '
	yes | head -c 600000 | cat "$DATA/coresight/etm4-percpu/perf.data" - >long.data && tar -cf long.tar long.data &&
	head -c 590000 long.tar >part.tar && interrupt part.tar spools cs-split &&
	for tool in cs-split spe-decode trace-info; do interrupt long.data spools $tool || exit; done
'

check 'SIGINT while rows or carried files are spooled leaves nothing' '
	for _ in $(seq 60); do echo "$DATA/spe/cpu-context/perf.data"; done | xargs spe-decode >rows &&
	interrupt rows spools trace-sort --memory 1 && interrupt rows spools trace-fmt -f csv &&
	cs-split "$DATA/coresight/kcore/perf.data" | cs-idmap >chunks && head -c -20 chunks >part &&
	interrupt part spools cs-decode
'

# copies N: the rows so many times over, as one section.
copies() {
	decoded && for _ in $(seq "$1"); do cat rows; done | trace-sort -t map >many
}

# interrupt_at_more COMMAND...: sends SIGINT once the command opens the FIFO ./more.
interrupt_at_more() {
	/usr/bin/python3 - "$@" <<-"EOF"
	import os, signal, subprocess, sys
	signal.signal(signal.SIGINT, signal.SIG_DFL)
	tool = subprocess.Popen(sys.argv[1:], start_new_session=True, stdout=subprocess.DEVNULL)
	with open("more", "wb"):
	    os.killpg(tool.pid, signal.SIGINT)
	    assert tool.wait() in (-signal.SIGINT, 128 + signal.SIGINT)
	EOF
}

# Each gets enough rows to need a temporary file.
for job in "1 trace-sort --memory 1 --by start" "40 trace-fmt -f csv" "350 cs-calls -f folded"; do
	tool=${job#* }
	check "$tool leaves nothing after SIGINT, and names a TMPDIR that is full" '
		copies "${job%% *}" && mkdir tmp && mkfifo more && export TMPDIR=$PWD/tmp &&
		(ulimit -f 64 && exits 1 $tool many >/dev/null 2>err) && says err "$TMPDIR" &&
		interrupt_at_more $tool many more && rmdir tmp
	'
done

check 'armtrace leaves no profile and no temporary file after SIGINT' '
	mkdir tmp to && mkfifo more && export TMPDIR=$PWD/tmp &&
	interrupt_at_more armtrace profile -f autofdo -o to/ --symfs "$DATA/coresight/root" "$ETM" more && rmdir tmp to
'
finish
