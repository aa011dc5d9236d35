#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

# The first payload of a capture, as a probe would have saved it.
payload() {
	at=$(place_of "$1" 4700000000003000)
	tail -c +$((at + 49)) "$1" | head -c "$(od -An -tu4 -j $((at + 8)) -N 4 "$1" | tr -d ' ')"
}

# through_port [BLOCK]: adds a port's syncs to frames, and then a probe's own bytes to each block.
through_port() {
	/usr/bin/python3 -c 'import sys
b, block = sys.stdin.buffer.read(), int(sys.argv[1])
b = b"".join(b"\xff\xff\xff\x7f" * (i % 64 == 0) + b[i:i + 4] + b"\xff\x7f" * (i % 80 == 0) + b[i + 4:i + 16]
             for i in range(0, len(b), 16))
sys.stdout.buffer.write(b"".join(b[i:i + block] + b"\0\0\0\0\x7e\0\xfe\x0f" for i in range(0, len(b), block)) if block else b)' "${1:-0}"
}

check 'the framing and alignment of a bare buffer are detected and reported' '
	payload "$DATA/coresight/etm4-percpu/perf.data" >frames.bin &&
	cs-split --raw=frames frames.bin 2>err | rows chunk id,data >want && ! test -s err &&
	{ printf abcde; cat frames.bin; } >late.bin &&
	through_port <frames.bin >tpiu.bin && through_port 504 <frames.bin >dstream.bin &&
	for case in "frames:--raw=frames)" "late:--raw=frames --skip 5" tpiu:--raw=tpiu dstream:--raw=dstream; do
		cs-split --raw "${case%:*}.bin" 2>err >stream && says err "${case#*:}" "from ID 0x" &&
		found framing-detected,note <stream && rows chunk id,data <stream | same want || exit
	done &&
	cs-split --raw=frames late.bin | rows chunk id,data | same want &&
	cs-split --raw=frames --skip 5 late.bin | rows chunk id,data | same want
'

check 'a buffer with no frames is one chunk, in pieces' '
	payload "$DATA/coresight/ete-trbe/perf.data" >one.bin &&
	cs-split --raw one.bin 2>err | rows chunk id,offset,more >got && says err --raw=none &&
	echo ,0,false | same got &&
	head -c 300000 /dev/zero | cat one.bin - | cs-split --raw=none | rows chunk offset,more >got &&
	printf "0,true\n131072,true\n262144,false\n" | same got
'

check 'a stated framing that is wrong is named' '
	payload "$DATA/coresight/etm4-percpu/perf.data" | through_port 504 >dstream.bin &&
	{ cs-split --raw=frames --skip 3 dstream.bin >stream; :; } &&
	rows finding code,text <stream 2>/dev/null | grep "^wrong-framing.*appear in"
'

check 'a bare buffer decodes with a core and an image, and says what it lacks without' '
	mksnapshot s && cs-split --raw s/trace.bin >stream &&
	cs-idmap --unit CORTEX-a53 stream | cs-decode --image s/mem/code.bin@0x8000 |
		trace-filter "kind == \"range\"" | rows flow id,start >got &&
	printf "16,0x8000\n16,0x8010\n16,0x800c\n" | same got &&
	exits 1 cs-idmap stream >out 2>err && says err unknown-id "ID 0x10" --unit
'

check '--raw is refused on a perf.data, and bad options are bad usage' '
	exits 1 cs-split --raw "$DATA/coresight/ptm/perf.data" >out 2>err && says err "leave out --raw" &&
	exits 2 cs-split --raw=fast x && exits 2 cs-split --skip 1 x &&
	for unit in cortex-z9 200:etm4 etm4,ETMCR=1 etm4,TRCIDR0=x etm4,TRCIDR0 etm4,profile=Q; do
		exits 2 cs-idmap --unit $unit || exit
	done && exits 2 cs-idmap --cpu 16 && exits 2 cs-idmap -u etm4 -u ete
'

check '--unit sets registers for one ID or the rest, and the profile follows the core' '
	printf "cpu 0-1\ntrace; unit id=1; a-sync; unit id=2; a-sync\n" | record format=bare -o two.bin &&
	cs-split --raw=frames two.bin | cs-idmap -u 1:itm -u cortex-m7,trcidr8=0 --cpu 2:5 >stream &&
	rows chunk id,cpu,protocol,core,profile,TRCIDR0,TRCIDR8 <stream >got &&
	printf "1,,itm,,A,,\n2,5,etm4,Cortex-M7,M,0x80006e1,0x0\n" | same got &&
	found other-source,note <stream &&
	cs-idmap --list | rows unit name,protocol,profile >list && says list Cortex-R5,etm3,R Cortex-A9,ptm,A
'

check 'HW_ID records win over the header' '
	printf "cpu 0 id=0x21\ncpu 1 id=0x10\ntrace 0; a-sync; unit 1; a-sync\n" | record hwid=v0 &&
	cs-split perf.data | cs-idmap | rows chunk id,cpu,sink >got && printf "16,1,\n33,0,\n" | same got
'

two_sinks() {
	record "$@" <<-EOF
		cpu 0 id=1 sink=5
		cpu 1 id=2 sink=5
		cpu 200 id=1 sink=9
		cpu 201 id=2 sink=9
		trace 0; a-sync; unit 1; a-sync
		trace 201; a-sync; unit 200; a-sync
	EOF
}

check 'an ID is looked up in its own sink, in either layout of version 0.1' '
	for layout in sink cpulist; do
		two_sinks hwid=$layout && cs-split perf.data | cs-idmap >stream &&
		rows chunk id,cpu <stream >got && printf "1,0\n2,1\n1,200\n2,201\n" | same got &&
		test "$(rows chunk sink <stream | uniq | wc -l)" = 2 && found id-reused,note <stream || exit
	done
'

check 'in the buffer of a thread, the CPU that stopped last tells the sink' '
	two_sinks hwid=sink per-thread && cs-split perf.data | cs-idmap | rows chunk cpu >got &&
	printf "0\n1\n200\n201\n" | same got
'

check '--hw-id overrules the layout, and records that then contradict are reported' '
	two_sinks hwid=cpulist && cs-split perf.data >stream &&
	cs-idmap --hw-id cpu-list stream | found id-reused,note &&
	cs-idmap --hw-id sink stream | found hw-id-layout,loss id-reused,loss
'

check 'a later minor version of HW_ID works, and a later major one is refused' '
	printf "cpu 0\nhwid 0 0x0200770000000533\ntrace; unit id=0x33; a-sync\n" | record &&
	cs-split perf.data | cs-idmap | rows chunk cpu,sink >got && echo 0,5 | same got &&
	cs-split "$DATA/coresight/fail-hwid-major/perf.data" | exits 1 cs-idmap >stream 2>err &&
	says err newer-format HW_ID "major version 1" && ! rows chunk id <stream 2>/dev/null | grep .
'

check 'unknown-id lists the IDs seen and expected, and --cpu binds one' '
	printf "cpu 0 id=0x10\ntrace; a-sync; unit id=0x42; a-sync\n" | record && cs-split perf.data >split &&
	cs-idmap split >stream && found unknown-id,loss <stream &&
	rows finding text <stream | grep "12 bytes of ID 0x42.*expected are 0x10" &&
	rows chunk protocol <stream >got && printf "etm4\nunknown\n" | same got &&
	exits 1 cs-idmap --strict split >out &&
	cs-idmap --cpu 0x42:0 stream | rows chunk cpu,protocol >got && printf "0,etm4\n0,etm4\n" | same got
'

check 'an ID that the header repeats has no CPU, and is decoded only if the units agree' '
	for case in 0:etm4 9:unknown; do
		record hwid=none <<-EOF &&
			cpu 0 id=0x10
			cpu 1 id=0x12
			cpu 48 id=0x10 TRCIDR8=${case%:*}
			trace 0; a-sync; unit 1; a-sync
		EOF
		cs-split perf.data | cs-idmap >stream && found id-reused,loss legacy-id-range,loss <stream &&
		rows chunk cpu,protocol <stream >got && printf ",${case#*:}\n1,etm4\n" | same got || exit
	done
'

check 'raw trace takes the CPU of its buffer, and the ID of that CPU' '
	printf "cpu 2 ete id=7\ncpu 5 ete id=9\ntrace 5; a-sync\n" | record &&
	cs-split perf.data | cs-idmap | rows chunk cpu,id,protocol,TRCDEVARCH | grep "^5,9,ete,0x477"
'

check 'cs-idmap gives the same for plain records, for tables, and when run twice' '
	cs-split "$DATA/coresight/etm4-percpu/perf.data" >split && fields=cpu,id,protocol,TRCIDR0,offset,data &&
	cs-idmap split | rows chunk $fields >want &&
	trace-cat --records split | cs-idmap | rows chunk $fields | same want &&
	trace-fmt -f jsonl split | trace-cat | cs-idmap | rows chunk $fields | same want &&
	cs-idmap split | cs-idmap | rows chunk $fields | same want
'

check 'cs-idmap names the stage that is missing or too many' '
	exits 1 cs-idmap "$DATA/coresight/ptm/perf.data" >out 2>err && says err cs-split &&
	spe-decode "$DATA/spe/cpu-context/perf.data" | exits 1 cs-idmap >out 2>err && says err "decoded already"
'

check 'cs-idmap --list shows the cores on a terminal' '
	/usr/bin/python3 -c "import pty; pty.spawn([\"cs-idmap\", \"--list\"])" >out && grep "^Cortex-M7  *etm4" out
'
finish
