#!/bin/sh
# shellcheck disable=SC2016
# What was decoded comes out, the status is not 0, and nothing is left behind.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

# trace KIND [SETTING...]: perf.data with three stretches of one row each, which `decode` lists.
trace() {
	kind=$1
	shift
	case $kind in
	coresight) for _ in 1 2 3; do echo "trace; start main; atoms E; round; round; round"; done ;;
	spe) echo "cpu 0 spe" && for n in 1 2 3; do echo "spe; sample main tid=100 ts=${n}0; round; round; round"; done ;;
	esac | record "$@"
}

decode() {
	case $kind in
	coresight) cs-split | cs-idmap | cs-decode -j 1 --symfs root | trace-filter 'kind == "range"' | rows flow start ;;
	spe) spe-decode --symfs root | rows spe pc ;;
	esac
}

# cuts: "OFFSET STRETCHES" for a cut at and inside each kind of part of perf.data, with the whole stretches before it.
cuts() {
	/usr/bin/python3 - <<'END'
import struct
data = open("perf.data", "rb").read()
piped = data[8] == 16
at, size = (16, len(data) - 16) if piped else struct.unpack_from("<2Q", data, 40)
end, whole, seen = at + size, 0, set()
cuts = {4: 0, 12: 0} if piped else {4: 0, 12: 0, 60: 0, 104: 0, at - 9: 0, at: 0, end: 3, end + 9: 3, len(data) - 1: 3}
while at < end:
    kind, _, size = struct.unpack_from("<IHH", data, at)
    payload = struct.unpack_from("<Q", data, at + 8)[0] if kind == 71 else 0
    if kind not in seen or kind == 71:
        # A pipe has no end mark, so between two records it is whole.
        places = [at + 4, at + size - 1] + ([at + size, at + size + 9] if payload else []) + ([] if piped else [at])
        cuts |= dict.fromkeys(places, whole)
    seen.add(kind)
    whole += kind == 71
    at += size + payload
for cut in sorted(cuts.items()):
    print(*cut)
END
}

for kind in coresight spe; do
	for format in perf pipe; do
		check "a cut at every kind of boundary: $kind, $format" '
			trace $kind format=$format && cuts >list && test "$(wc -l <list)" -ge 25 && mkdir tmp &&
			while read -r cut whole; do
				echo "cut at $cut" && head -c "$cut" perf.data | TMPDIR=tmp exits 1 decode >got 2>err &&
				grep -q "unfinished\|ends inside" err && ! grep -vx 0x400000 got &&
				test "$(wc -l <got)" -eq "$whole" || { cat err got; exit 1; }
			done <list && rmdir tmp
		'
	done

	check "a full TMPDIR keeps the rows of a live pipe: $kind" '
		trace $kind format=pipe && mkdir tmp &&
		printf "G\0\0\0\0\0\060\0\0\0\020\0\0\0\0\0\0\0\020\0\0\0\0\0" >>perf.data && head -c 24 /dev/zero >>perf.data &&
		{ cat perf.data && yes | head -c 1048576; } | (ulimit -f 64 && TMPDIR=$PWD/tmp exits 1 decode >got 2>err) &&
		says err "$PWD/tmp" "more room" && test "$(grep -cx 0x400000 got)" = 3 && rmdir tmp
	'
done

check 'the decoder leaves it to the first and the last stage to spell out a cut' '
	trace coresight && head -c -9 perf.data | exits 1 decode >got 2>err &&
	! grep "^cs-decode: unfinished" err && grep -q "^trace-fmt: .*unfinished.*Copy it again" err
'

check 'a full TMPDIR is named by each tool that copies its input' '
	mkdir tmp && cp "$DATA/spe/cpu-context/perf.data" spe.data && cp "$DATA/coresight/etm4-percpu/perf.data" etm.data &&
	zstd -q spe.data etm.data && tar -czf etm.tar.gz etm.data &&
	for command in "spe-decode spe.data.zst" "cs-split etm.data.zst" "cs-split etm.tar.gz" trace-info; do
		head -c 99999 spe.data | (ulimit -f 16 && TMPDIR=$PWD/tmp exits 1 $command >/dev/null 2>err) &&
		says err "$PWD/tmp" "more room" || exit
	done && rmdir tmp
'

# on_small_disk COMMAND...: with 64 KiB of room under ./small, which it then lists in ./left.
on_small_disk() {
	mkdir -p small && unshare -rm sh -c '
		mount -t tmpfs -o size=64k none small || exit 99
		"$@"
		status=$?
		ls -A small >left
		exit $status' sh "$@"
}

check_on_small_disk() {
	if (cd "$SCRATCH" && on_small_disk true 2>/dev/null); then
		check "$@"
	else
		skip "$1" 'a user may not mount a tmpfs here'
	fi
}

check_on_small_disk 'a disk that fills under the output leaves rows, in a stream that says it was cut' '
	exits 1 on_small_disk sh -c "spe-decode \"\$0\" \"\$0\" \"\$0\" >small/out; s=\$?; cp small/out .; exit \$s" \
		"$DATA/spe/cpu-context/perf.data" 2>err && says err "No space left" &&
	exits 1 trace-cat out >/dev/null 2>err && says err "cut short"
'

check_on_small_disk 'a disk that fills under TMPDIR is named, and left empty' '
	cp "$DATA/spe/cpu-context/perf.data" spe.data && zstd -q spe.data &&
	for _ in $(seq 60); do echo spe.data; done | xargs spe-decode >rows &&
	for command in "spe-decode spe.data.zst" "trace-sort --memory 1 rows"; do
		exits 1 on_small_disk env TMPDIR="$PWD/small" $command >/dev/null 2>err &&
		says err "$PWD/small" "No space left" && same left </dev/null || exit
	done
'

check_on_small_disk 'a disk that fills under a profile leaves no part of it' '
	cs-split "$DATA/coresight/etm4-basic/perf.data" | cs-idmap | cs-decode --symfs "$DATA/coresight/root" >flow &&
	exits 1 on_small_disk sh -c "head -c 65536 /dev/zero >small/filler; trace-prof -f autofdo -o small/ flow" 2>err &&
	says err "No space left" && echo filler | same left
'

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
finish
