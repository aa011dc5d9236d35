#!/bin/sh
# shellcheck disable=SC2016
# Each stated limit, taken past its bound under caps on memory and CPU time.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

# capped COMMAND...: with MIB of address space. The timeout catches a tool that blocks.
capped() (
	# shellcheck disable=SC3045 # every sh on Linux has them
	if [ -n "${HEAVY_RUNTIME-}" ]; then ulimit -t 120; else ulimit -t 10 && ulimit -v $((${MIB:-256} * 1024)); fi &&
		exec timeout 300 "$@"
)

# refuses TEXT COMMAND...: it fails with status 1, and says this in a few lines.
refuses() {
	text=$1
	shift
	exits 1 capped "$@" >out 2>err && says err "$text" && test "$(wc -l <err)" -le 4
}

# stream PYTHON: a section with the frames in this list, where bytes stand for a record as it is.
stream() {
	/usr/bin/python3 -c 'import sys, msgpack
for r in [{"type": "$begin", "version": 1}, *eval(sys.argv[1]), {"type": "$end"}]:
    sys.stdout.buffer.write(msgpack.packb(r if type(r) is bytes else msgpack.packb(r)))' "$1"
}

repeat() {
	yes -- "$2" | head -n "$1" | tr -d '\n'
}

# huge_member NAME: the header of a tar member of 7 GiB.
huge_member() {
	truncate -s 7G huge && { tar -cPf - --transform "s,huge,$1," huge | head -c 512; } && rm huge
}

check 'frame size: a frame that claims 4 GiB is refused before it is read' '
	{ stream "[]" | head -c -13 && printf "\306\377\377\377\377"; } >in &&
	for tool in trace-cat trace-fmt trace-sort trace-stat cs-idmap cs-decode; do
		cat in /dev/zero | refuses "limit of 16 MiB" $tool || exit
	done
'

check 'record size: a line of JSON that never ends, and a record that claims 4 billion items' '
	{ printf "{\"type\":\"x\",\"n\":\"" && tr "\0" a </dev/zero; } | refuses "33 MiB" trace-cat &&
	stream "[b\"\\x82\\xa4type\\xa1x\\xa1n\\xdd\\xff\\xff\\xff\\xff\"]" >in && refuses "past the end" trace-cat in &&
	stream "[{\"type\": \"x\", \"\$rows\": 2 ** 40}]" >in && refuses "more than 65536 rows" trace-cat in
'

check 'nesting: a million levels, in a frame and in JSON' '
	stream "[b\"\\x82\\xa4type\\xa1x\\xa1n\" + b\"\\x91\" * 10 ** 6 + b\"\\0\"]" >in &&
	refuses "nests more than 16" trace-cat in &&
	{ printf "{\"type\":\"x\",\"n\":" && repeat 1000000 [ && echo; } >in && refuses "more than" trace-cat in
'

check 'CPUs: in the metadata, as the owner of a buffer, and as units in a stream' '
	echo "cpu 16384" | record hwid=none && refuses limit cs-split perf.data &&
	echo "cpu 0 spe; spe; sample 4 ts=1" | mkcapture &&
	poke perf.data $(($(place_of perf.data 4700000000003000) + 40)) "\377\377\377\177" &&
	refuses "more than 16384" spe-decode perf.data &&
	stream "[{\"type\": \"unit\", \"protocol\": \"etm4\", \"\$rows\": 65536}] * 1000" >in &&
	refuses "more than 16384 trace units" cs-idmap in
'

check 'maps' '
	stream "[{\"type\": \"map\", \"pid\": 1, \"start\": 4096, \"end\": 8192, \"dso\": \"/a\", \"\$rows\": 65536}] * 1000" >in &&
	MIB=1024 refuses "more than 4194304 maps" cs-decode -j 1 in
'

check 'speculation depth' '
	printf "cpu 0 etm4 TRCIDR8=0xffffffff\ntrace; start main; atoms E100\n" | record &&
	cs-split perf.data | cs-idmap >in &&
	for engine in native opencsd; do
		refuses "deeper than 4096" cs-decode -j 1 --engine $engine --symfs root in || exit
	done
'

check 'walk length: a gigabyte with no branch costs a gap each time, and little else' '
	{ echo "trace; start 0x10000000" && yes "atoms E; addr 0x10000000" | head -n 200; } | record &&
	truncate -s 1G blank && cs-split perf.data | cs-idmap >in &&
	for engine in native opencsd; do
		MIB=2048 refuses "no branch in 65536 instructions" cs-decode -j 1 --engine $engine --image blank@0x10000000 in || exit
	done
'

check 'walk length: so do 50,000 walks into it, each from a new place' '
	{ echo "trace; start 0x10000000" && seq 50000 | sed "s/.*/atoms E; addr 0x10000000+&0+&0/"; } | record &&
	truncate -s 1G blank && cs-split perf.data | cs-idmap >in &&
	refuses "no branch in 65536 instructions" cs-decode -j 1 --image blank@0x10000000 in
'

check 'zstd window: one of 4 GiB' '
	printf "\050\265\057\375\000\260\001\000\000" >in &&
	for tool in cs-split spe-decode trace-cat; do refuses "window is over 2 GiB" $tool in || exit; done
'

if [ -z "${HEAVY_RUNTIME-}" ]; then
	check 'zstd window: one that is allowed, but does not fit in memory, is not called damage' '
		printf "\050\265\057\375\000\250\001\000\000" >in && refuses "out of memory for the zstd window" cs-split in
	'
else
	skip 'zstd window: one that does not fit in memory' "under a $HEAVY_RUNTIME"
fi

check 'archive members' '
	tar -cf one.tar -b 1 --no-recursion . && head -c 512 one.tar >member &&
	/usr/bin/python3 -c "import os
while True: os.write(1, open(\"member\", \"rb\").read() * 100)" 2>/dev/null | refuses "100000 members" cs-split
'

check 'zstd that unpacks without end: a perf.data, a bare buffer, and the records of -z' '
	mkbomb zstd "$DATA/coresight/ptm/perf.data" >in && refuses "500 times" cs-split in &&
	mkbomb zstd | refuses "500 times" spe-decode --raw &&
	record format=pipe </dev/null && mkbomb records perf.data >in && refuses "500 times" cs-split in
'

check 'an archive that unpacks without end, in a member that is kept or in one that is not' '
	huge_member perf.data >head && mkbomb zstd head | refuses "500 times" cs-split &&
	huge_member ../outside >head && mkbomb gzip head >in && refuses "500 times" cs-split in
'

check 'so with an archive of binaries' '
	huge_member bin/app >head && printf "\177ELF" >>head && mkbomb zstd head >bomb.tar.zst && stream [] >in &&
	refuses "500 times" trace-sym --symdir bomb.tar.zst in
'

check 'layers of compression share one limit' '
	mkbomb zstd "$DATA/coresight/ptm/perf.data" >perf.data.zst && truncate -s +64M perf.data.zst &&
	tar -c perf.data.zst | zstd >in && refuses "500 times" cs-split in
'

check 'the files of one buffer' '
	mksnapshot s && sed -i "s/file=.*/file=$(repeat 257 trace.bin,)/" s/trace.ini &&
	refuses "more than 256 files" cs-split s
'

check 'names that were chosen to collide in a hash table cost no more than others' '
	/usr/bin/python3 - >in <<-"EOF" &&
		import sys, msgpack
		def unmix(x):
		    for factor in 0xd6e8feb86659fd93, 0x9e3779b97f4a7c15: x = (x ^ x >> 32) * pow(factor, -1, 2 ** 64) % 2 ** 64
		    return x
		names = [(unmix(unmix(n << 32)) ^ 8).to_bytes(8, "little") for n in range(65536)]
		sys.stdout.buffer.write(msgpack.packb(msgpack.packb({"type": "task", "tid": 1, "$rows": 65536, "$cols": {"comm": names}})))
	EOF
	cat in in in | capped cs-decode -j 1 >out
'

check 'expression depth' '
	for deep in "$(repeat 60000 "(")" "$(repeat 60000 !)a" "$(repeat 40000 a+)a"; do
		exits 2 capped trace-filter "$deep" 2>err && says err "at most 256 deep" &&
		exits 2 capped trace-stat --by "$deep" 2>err && says err "at most 256 deep" || exit
	done
'

check 'a capture that maps a FIFO or a device blocks no tool' '
	mkfifo fifo && mkdir -p root/dev && ln -s /dev/zero root/dev/zero &&
	maps="map $PWD/fifo 0x1000 0x1000; map /dev/zero 0x2000 0x1000; map /dev/stdin 0x3000 0x1000" &&
	echo "$maps; trace; start main; atoms E; addr 0x1000; start 0x1000; atoms E; start 0x2000; atoms E; start 0x3000; atoms E" |
		record && cs-split perf.data | cs-idmap >in &&
	echo "cpu 0 spe; $maps; spe; sample 0x1000 tid=100 ts=5; sample 0x2000 tid=100 ts=6" | mkcapture -o spe.data &&
	for where in --symdir=root --symfs=/ --symfs=root; do
		capped cs-decode -j 1 $where in 0<>fifo >flow 2>err
		test $? -le 1 && says err image-missing "$PWD/fifo" /dev/zero /dev/stdin &&
		capped spe-decode $where spe.data | capped trace-sym $where | rows spe pc,sym >got &&
		printf "0x1000,\n0x2000,\n" | same got || exit
	done
'

check 'a FIFO or a device in a folder is refused' '
	mksnapshot s && ln -sf /dev/zero s/trace.bin && refuses "leads outside" cs-split s &&
	rm s/trace.bin && mkfifo s/trace.bin.zst && refuses "not a regular file" cs-split s &&
	mkdir -p k/kcore_dir && mkfifo k/data && refuses "not a regular file" cs-split k &&
	rm k/data && cp "$DATA/coresight/ptm/perf.data" k/data && mkfifo k/kcore_dir/kcore &&
	refuses "not a regular file" cs-split k
'

check 'a FIFO, a device or a link to one in an archive is no file' '
	mksnapshot s && rm s/trace.bin && mkfifo s/trace.bin && tar -cf fifo.tar s && rm s/trace.bin &&
	tar -cf device.tar s -C /dev --transform s,^zero,s/trace.bin, zero &&
	ln -s /dev/zero s/trace.bin && tar -cf link.tar s &&
	for archive in fifo.tar device.tar link.tar; do refuses "lacks its trace buffer" cs-split $archive || exit; done
'
finish
