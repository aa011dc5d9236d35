#!/bin/sh
# shellcheck disable=SC2016
# When a disk fills, what was decoded comes out, the status is not 0, and nothing is left behind.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"
. "${0%/*}/faults.sh"

for kind in coresight spe; do
	check "a full TMPDIR keeps the rows of a live pipe: $kind" '
		trace $kind format=pipe && mkdir tmp &&
		printf "G\0\0\0\0\0\060\0\0\0\020\0\0\0\0\0\0\0\020\0\0\0\0\0" >>perf.data && head -c 24 /dev/zero >>perf.data &&
		{ cat perf.data && yes | head -c 1048576; } | (ulimit -f 64 && TMPDIR=$PWD/tmp exits 1 decode >got 2>err) &&
		says err "$PWD/tmp" "more room" && test "$(grep -cx 0x400000 got)" = 3 && rmdir tmp
	'
done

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
finish
