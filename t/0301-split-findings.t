#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

# stops CODE TEXT FILE...: cs-split fails with this finding, on stderr and in the stream.
stops() {
	code=$1 text=$2
	shift 2
	exits 1 cs-split "$@" >stream 2>err && says err "$code" "$text" &&
		rows finding code,severity <stream 2>/dev/null | grep -qx "$code,stop"
}

check 'a clean capture has no finding and no message' '
	cs-split "$DATA/coresight/etm4-percpu/perf.data" 2>err | cs-idmap 2>>err | found && ! test -s err
'

check 'not-a-capture says what the file is' '
	stops not-a-capture ELF "$DATA/coresight/root/usr/bin/demo" &&
	printf "2\n1000-1010:3\n1014-1020:1\n0\n0\n" >f && stops not-a-capture AutoFDO f &&
	od -An -tx1 "$DATA/spe/raw/spe.raw" >f && stops not-a-capture "hex dump" f &&
	echo words | gzip >f && stops not-a-capture "This is text" f &&
	cs-split "$DATA/coresight/ptm/perf.data" >f && stops not-a-capture "a stream" f &&
	printf 2ELIFREP >f && stops not-a-capture big-endian f &&
	: >f && stops not-a-capture empty f &&
	mkdir d && stops not-a-capture snapshot.ini d &&
	stops not-a-capture --raw "$DATA/spe/raw/spe.raw"
'

check 'other-trace names the trace, or the right tool' '
	stops other-trace spe-decode "$DATA/spe/cpu-context/perf.data" &&
	record info-type=1 && stops other-trace "Intel PT" perf.data
'

check 'no-trace names the events that are there' '
	record no-info && LC_ALL=C sed -i s/cs_etm/cycles/g perf.data &&
	stops no-trace cycles perf.data
'

check 'already-decoded tells the output of a decoder' '
	echo "feature 133 00" | record format=simpleperf && stops already-decoded "branch lists" perf.data &&
	attr=0000000040000000$(printf %064d 0)0000040000000000$(printf %032d 0) &&
	record format=pipe <<-EOF &&
		record 64 $attr 05ca9a3b00000000
		record 9 0000000000000000
	EOF
	stops already-decoded "perf inject" perf.data
'

check 'newer-format names the field and the value' '
	stops newer-format "version 3" "$DATA/coresight/fail-header-version/perf.data" &&
	stops newer-format 0x6060606060606060 "$DATA/coresight/fail-cpu-magic/perf.data"
'

check 'parameters that a later perf adds are stepped over' '
	printf "cpu 0-1 etm4 LATER=7\ntrace 1; start main; atoms E\n" | record &&
	cs-split perf.data | ranges --symfs root >got && echo 1,0x400000,0x40000c | same got
'

check 'empty-trace lists what narrowed the trace' '
	echo "command perf record --filter x" | record &&
	stops empty-trace "A filter was set. The kernel was excluded." perf.data &&
	record snapshot && stops empty-trace "none was taken" perf.data &&
	printf "cpu 0 ete\ntrace; ignore 40\n" | record && stops empty-trace padding perf.data
'

check 'payload-absent stops if all is missing, and is a gap if part is' '
	echo "aux 0 4096" | record && stops payload-absent "4096 bytes" perf.data &&
	record <<-EOF &&
		trace; start main; atoms E
		trace no-data; start work; atoms E
	EOF
	cs-split perf.data >stream && found payload-absent,loss <stream &&
	rows chunk lost <stream | grep -x payload-absent
'

check 'sideband-lost counts the records' '
	echo "lost 7; lost 5; trace; start main; atoms E" | record &&
	cs-split perf.data | rows finding code,count >got && echo sideband-lost,12 | same got
'

check 'buffer-full counts stretches, and --strict makes it a failure' '
	record <<-EOF &&
		trace flags=truncated; start main; atoms E
		trace; start main; atoms E
		aux 1024 0 flags=truncated
	EOF
	cs-split perf.data >stream && found buffer-full,loss <stream &&
	rows finding text <stream | grep "2 of 3" &&
	rows chunk flags <stream >got && printf "0x1\n0x0\n0x1\n" | same got &&
	exits 1 cs-split --strict perf.data >stream
'

check 'buffer-wrap comes from a barrier, or from a collision in raw trace' '
	echo "trace; start main; atoms E; barrier; start work; atoms E" | record &&
	cs-split perf.data >stream && found buffer-wrap,loss <stream &&
	rows chunk more,wrapped <stream >got && printf "false,\nfalse,true\n" | same got &&
	printf "cpu 0 ete\ntrace flags=raw,collision; start main\n" | record &&
	cs-split perf.data | found buffer-wrap,loss
'

check 'mixed-framing decodes each stretch by its own flag' '
	record <<-EOF &&
		cpu 0 ete
		trace raw; start main; atoms E
		trace framed; start work; atoms E
	EOF
	cs-split perf.data >stream && found mixed-framing,note <stream &&
	test "$(ranges --symfs root <stream | wc -l)" = 2
'

check 'wrong-framing names the framing that works' '
	printf "cpu 0 ete\ntrace raw; start main; atoms ENEEN; start work; atoms E\n" | record &&
	poke perf.data $(($(place_of perf.data 0b0000000000) + 25)) "\0" &&
	stops wrong-framing --raw=none perf.data
'

check 'a killed recording gives all that is in it' '
	record unfinished <<-EOF &&
		trace; start main; atoms E
		trace; start work; atoms E; ignore 200
	EOF
	head -c $(($(place_of perf.data 4700000000003000 1) + 48 + 96)) perf.data >killed &&
	cs-split killed >stream && found unfinished,loss <stream &&
	rows chunk lost <stream | grep -x unfinished &&
	test "$(ranges --symfs root <stream | wc -l)" = 2
'

check 'a file cut anywhere fails as unfinished, after the chunks that it has' '
	echo "trace; start main; atoms E; trace; start work; atoms E" | record &&
	first=$(place_of perf.data 4700000000003000) && second=$(place_of perf.data 4700000000003000 1) &&
	size=$(wc -c <perf.data) &&
	for cut in 8 16 103 104 200 500 $((first - 3)) $first $((first + 8)) $((first + 48)) \
		$second $((second + 50)) $((size - 300)) $((size - 1)); do
		head -c $cut perf.data | exits 1 cs-split >stream 2>err && says err unfinished &&
		if [ $cut -ge $second ]; then rows chunk id <stream 2>/dev/null | grep -q 16; fi || exit
	done
'

check 'a cut pipe and cut zstd fail, after the chunks that they have' '
	head -c 30001 "$DATA/coresight/pipe/perf.data" >cut.data &&
	zstd -B4096 -c "$DATA/spe/raw/spe.raw" | head -c 900 >tail.zst &&
	{ head -c 30001 "$DATA/coresight/etm4-percpu/perf.data" | zstd; cat tail.zst; } >cut.zst &&
	for file in cut.data cut.zst; do
		cat $file | exits 1 cs-split >stream 2>err && says err unfinished &&
		test "$(rows chunk id <stream 2>/dev/null | wc -l)" -ge 4 || exit
	done
'

check 'a damaged record costs the records up to the next round' '
	record <<-EOF &&
		trace; start main; atoms E
		round; record 40 feedfacefeedface; round
		trace; start work; atoms E
	EOF
	poke perf.data $(($(place_of perf.data feedfacefeedface) - 2)) "\0\0" &&
	cs-split perf.data >stream && found bad-record,loss <stream &&
	test "$(ranges --symfs root <stream | wc -l)" = 2
'

check 'a CPU past the limit is refused' '
	printf "cpu 16384\n" | record hwid=none &&
	exits 1 cs-split perf.data >stream 2>err && says err "CPU 16384" limit
'

check 'a TMPDIR that is full or missing gets a clear error, and nothing is left in it' '
	data=$DATA/coresight/etm4-percpu/perf.data && mkdir tmp &&
	cat "$data" | TMPDIR=$PWD/none exits 1 cs-split >/dev/null 2>err && says err "$PWD/none" TMPDIR &&
	cat "$data" | (ulimit -f 8 && TMPDIR=$PWD/tmp exits 1 cs-split >/dev/null 2>err) &&
	says err "more room" && rmdir tmp &&
	TMPDIR=$PWD/none cs-split "$data" >/dev/null
'

check 'a full disk on output fails the run' '
	exits 1 cs-split "$DATA/coresight/etm4-percpu/perf.data" >/dev/full 2>err && says err "No space"
'

check 'a message names the capture, whatever letters its name shares with the message' '
	mkdir n && exits 1 cs-split n >stream 2>err && says err "cs-split: n: not-a-capture" &&
	exits 2 cs-split --raw frames n 2>err && says err --raw=frames
'
finish
