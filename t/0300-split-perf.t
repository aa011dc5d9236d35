#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

CS=$DATA/coresight
export CS

# The chunks of a capture, without what depends on where its bytes lie.
chunks() {
	cs-split "$@" | cs-idmap | rows chunk fragment,buffer,id,cpu,flags,time,data
}

check 'pipe mode, live or saved, and -z give the chunks of the plain file' '
	chunks "$CS/etm4-percpu/perf.data" >want && test "$(wc -l <want)" = 24 &&
	chunks "$CS/pipe/perf.data" | same want &&
	cat "$CS/pipe/perf.data" | chunks | same want &&
	chunks "$CS/compressed/perf.data" | same want
'

check 'zstd in frames, with skippable frames or a long window, from a path or a pipe' '
	data=$CS/etm4-percpu/perf.data && chunks "$data" >want &&
	zstd -q "$data" -o "my trace.zst" && chunks "my trace.zst" | same want &&
	zstd --long=30 <"$data" | chunks | same want &&
	skip="\120\052\115\030\003\000\000\000abc" &&
	{ printf "$skip"; head -c 5001 "$data" | zstd; printf "$skip"; tail -c +5002 "$data" | zstd; } |
		chunks | same want
'

check 'one recording gives the same rows in every form and header version' '
	for form in "" z format=pipe "format=pipe z" format=simpleperf "format=simpleperf z" \
		"header=0 hwid=none" "header=1 hwid=none" hwid=sink hwid=cpulist attr-size=112; do
		record $form <<-EOF &&
			cpu 0-1
			trace 0; start main; atoms E; unit 1; start work; atoms E
		EOF
		cs-split perf.data | ranges --symfs root | sort >got &&
		printf "0,0x400000,0x40000c\n1,0x400010,0x400014\n" | same got || exit
	done
'

check 'simpleperf is known by its features' '
	echo "trace; start main; atoms E" | record format=simpleperf &&
	cs-split perf.data >stream && rows capture format <stream | grep -x simpleperf &&
	rows finding code,severity <stream | grep -x no-index,note
'

check 'fragments come in time order, and context before them all' '
	for form in perf pipe; do
		record format=$form <<-EOF &&
			cpu 0-1
			time 900; trace 0; start work ts=800; atoms E
			time 500; trace 1 late; unit 0; start main ts=400; atoms E
			time 300; map /bin/late 0x900000 0x1000
			round; round; round
		EOF
		cat perf.data | cs-split >stream &&
		rows chunk buffer <stream >got && printf "1\n0\n" | same got &&
		trace-fmt -f jsonl stream | grep -e /bin/late -e "\"chunk\"" | head -n 1 | grep -q /bin/late || exit
	done
'

check 'without times, context stays between the fragments' '
	record per-thread <<-EOF &&
		trace; start main; atoms E
		map /bin/second 0x400000 0x1000
		trace; start main; atoms E
	EOF
	cs-split perf.data | trace-fmt -f jsonl | grep -o -e /bin/second -e "\"chunk\"" >got &&
	printf "\"chunk\"\n/bin/second\n\"chunk\"\n" | same got
'

check 'padding and the filler between raw fragments are not trace' '
	record <<-EOF &&
		cpu 0 ete
		trace; a-sync; bytes 04
		trace gap=51 join; a-sync; bytes 04 04
		trace; a-sync
	EOF
	cs-split perf.data | rows chunk data | sed "s/^0*//" >got &&
	printf "8004\n800404\n80\n" | same got
'

check 'trace whose AUX record is missing still comes out' '
	for form in perf pipe; do
		record format=$form <<-EOF &&
			trace; start main; atoms E
			trace no-aux; start work; atoms E
		EOF
		cat perf.data | cs-split | ranges --symfs root >got &&
		printf "0,0x400000,0x40000c\n0,0x400010,0x400014\n" | same got || exit
	done
'

check 'a fragment that lies in two payloads is joined' '
	record <<-EOF &&
		cpu 0 ete
		trace no-aux; a-sync; bytes 01
		trace no-aux; bytes 00 04
		aux 0 15 flags=raw
	EOF
	cs-split perf.data | rows chunk fragment,data >got &&
	echo 0,000000000000000000000080010004 | same got
'

check 'snapshots that overlap give their bytes once' '
	record snapshot <<-EOF &&
		cpu 0 ete
		trace no-aux; a-sync; bytes 04 04 04 04
		aux 14 14 flags=raw,overwrite
		aux 16 16 flags=raw,overwrite
		aux 4096 100 flags=raw,overwrite
	EOF
	cs-split perf.data >stream && found snapshot,note <stream &&
	rows chunk data <stream >got && printf "0000000000000000000000800404\n0404\n" | same got
'

check 'a layout leads back to the frames in the file' '
	cs-split "$CS/etm4-percpu/perf.data" | trace-fmt -f csv -t chunk -F offset,layout,data >chunks.csv &&
	/usr/bin/python3 - "$CS/etm4-percpu/perf.data" <<-EOF
		import csv, sys
		file, whole = open(sys.argv[1], "rb").read(), 0
		for row in csv.DictReader(open("chunks.csv")):
		    at, data, v, shift = int(row["offset"], 0), bytes.fromhex(row["data"]), 0, 0
		    for byte in bytes.fromhex(row["layout"]):
		        v, shift = v | (byte & 127) << shift, shift + 7
		        if byte < 128:
		            if v == 15:
		                assert data[1:15:2] == file[at + 1:at + 15:2]
		                whole += 1
		            at, data, v, shift = (at + 16, data[v:], 0, 0) if v < 16 else (at + v - 16, data, 0, 0)
		    assert not data
		assert whole > 100
	EOF
'

check 'a --kcore folder, or its data file, carries the kernel' '
	for path in perf.data perf.data/ perf.data/data; do
		cs-split "$CS/kcore/$path" | rows memory name | uniq >got &&
		printf "kcore_dir/%s\n" kcore kallsyms modules | same got || exit
	done
'

check 'a live pipe gives chunks before it ends' '
	mkfifo in out &&
	{ cs-split <in | cs-idmap | trace-fmt -f csv -t chunk -F protocol >out & } &&
	exec 3>in 4<out && cat "$CS/pipe/perf.data" >&3 &&
	timeout 20 head -n 2 <&4 >got
	exec 3>&- 4<&-
	wait
	printf "protocol\netm4\n" | same got
'

check 'a record that comes too late in a live pipe is reported' '
	record format=pipe <<-EOF &&
		time 500; trace; start main; atoms E
		round; round; round
		time 100; map /bin/late 0x900000 0x1000
	EOF
	cat perf.data | cs-split | found late-record,skew && cs-split perf.data | found
'

check 'each of several captures is a section that names its rows, and a bad one stops none' '
	echo "trace; start main; atoms E" | record -o a.data && cp a.data c.data && echo junk >b.data &&
	exits 1 cs-split a.data b.data c.data >stream 2>err && says err b.data not-a-capture &&
	{ cs-idmap stream | cs-decode --symfs root | trace-filter "kind == \"range\"" >flow; :; } &&
	exits 1 rows flow capture <flow >got && printf "a.data\nc.data\n" | same got
'

check 'SPE is cut at an AUX record that trails its bytes' '
	for form in format=perf format=pipe z; do
		mkcapture $form <<-EOF &&
			cpu 0 spe
			spe 0 late flags=partial cut=3; sample 0x1000 ts=10; sample 0x1004 ts=20
			spe 0 join late; sample 0x1008 ts=30
			round
			spe 0; sample 0x100c ts=40
			round; round
		EOF
		cat perf.data | spe-decode | rows spe pc >got &&
		printf "0x1000\n0x1008\n0x100c\n" | same got || exit
	done
'

# rewrite FILE PYTHON: the records of a pipe, each changed by an expression over `kind` and `body`.
rewrite() {
	/usr/bin/python3 -c 'import struct, sys
data = open(sys.argv[1], "rb").read()
at, out = 16, sys.stdout.buffer
out.write(data[:at])
while at < len(data):
    kind, misc, size = struct.unpack_from("<IHH", data, at)
    payload = struct.unpack_from("<Q", data, at + 8)[0] if kind == 71 else 0
    kind, body = eval(sys.argv[2], {"kind": kind, "body": data[at + 8:at + size]})
    out.write(struct.pack("<IHH", kind, misc, 8 + len(body)) + body + data[at + size:at + size + payload])
    at += size + payload' "$@"
}

check 'COMPRESSED2 records, which are padded, give the rows of COMPRESSED ones' '
	echo "trace; start main; atoms E; round; trace; start work; atoms E" | record format=pipe z &&
	rewrite perf.data "(83, len(body).to_bytes(8, \"little\") + body + bytes(-len(body) % 8 + 8)) if kind == 81 else (kind, body)" >new.data &&
	! cmp -s perf.data new.data && cs-split new.data | ranges --symfs root >got &&
	printf "0,0x400000,0x40000c\n0,0x400010,0x400014\n" | same got &&
	cat new.data | cs-split | ranges --symfs root | same got
'
finish
