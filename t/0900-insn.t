#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

flow() {
	cs-split perf.data | cs-idmap | cs-decode --symfs root 2>/dev/null
}

decode() {
	cs-split "$DATA/coresight/$1/perf.data" | cs-idmap | cs-decode --symfs "$DATA/coresight/root" 2>/dev/null
}

sample() {
	mkcapture <<-EOF
		image /bin/app 0x400000
		main: word 0xd503233f 0x00010001; bl work; .a: b main
		work: nop; retaa
		trace
		start main; atoms E; exception irq work+4; on; addr work+4; atoms E; addr .a; overflow
	EOF
}

check 'a word that holds an address reads differently in each place' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: word 0x10000040 0x10000040 0x58000040 0x58000040 0x91000400 0x91000400; b main
		trace; start main; atoms E
	EOF
	flow | cs-insn | trace-fmt -f csv -t insn -F text | sed "1d; \$d" >out &&
	test "$(sort -u out | wc -l)" = 5 && test "$(grep -c add out)" = 2
'

check 'each instruction gets a row, and only the last has the branch' '
	sample && flow | cs-insn | trace-fmt -f csv -t insn -F pc,off,size,opcode,text,branch,target,tid >out &&
	same out <<-EOF
		pc,off,size,opcode,text,branch,target,tid
		0x400000,0x1000,4,d503233f,paciasp,,,100
		0x400004,0x1004,4,00010001,.inst 0x00010001,,,100
		0x400008,0x1008,4,94000002,bl 0x400010 <work>,call,0x400010,100
		0x400010,0x1010,4,d503201f,nop,,,100
		0x400014,0x1014,4,d65f0bff,retaa,return,0x40000c,100
	EOF
'

check 'exceptions and gaps stay in place' '
	sample && flow | cs-insn | trace-filter "!(kind == \"trace-on\")" | trace-fmt -f csv -F kind,pc |
	tail -n 4 >out &&
	same out <<-EOF
		,0x400010
		exception,
		,0x400014
		gap,
	EOF
'

# range ISA OFFSET INSNS: a row for code of /bin/app.
range() {
	printf '{"type":"flow","kind":"range","isa":"%s","dso":"/bin/app","image":"root/bin/app",' "$1"
	printf '"start":%d,"off":%d,"insns":%d}\n' $((0x400000 + $2)) $((0x1000 + $2)) "$3"
}

texts() {
	cs-insn | trace-fmt -f tsv -F text | sed 1d
}

check 'A64 has its newer instructions and its aliases, and distances become addresses' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: word 0xb8e08020 0x04a0e3e0 0xd503245f 0xd2800020 0xf0ffffe0 0x10000040 0x58ffffe0 0x3607ffe0
	EOF
	range a64 0 8 | texts >out &&
	same out <<-EOF
		swpal w0, w0, [x1]
		cntw x0
		bti c
		mov x0, #0x1
		adrp x0, 0x3ff000
		adr x0, 0x40001c
		ldr x0, 0x400014
		tbz w0, #0x0, 0x400018 <main+0x18>
	EOF
'

check '32-bit code may be of Armv7, Armv8 or the M profile' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000 arch=thumb
		main: half 0xf3ef 0x8010 0xee10 0x0f10 0xed10 0x3ed3 0xe89f 0x0006 0xf00f 0xc003 0xf000 0xe802
		half 0x0300 0xf3b0 0x0010 0xee00 0xfffe 0xebff
	EOF
	{ range t32 0 6 && range a32 24 3; } | texts >out &&
	same out <<-EOF
		mrs r0, primask
		mrc p15, #0x0, r0, c0, c0, #0x0
		vldrh.u16 q1, [r0, #-166]
		clrm {r1, r2}
		le lr, 0x400010 <main+0x10>
		blx 0x40001c <main+0x1c>
		aese.8 q0, q0
		mcr p0, #0x0, r0, c0, c0, #0x0
		bl 0x400020 <main+0x20>
	EOF
'

check 'a condition holds wherever the range starts, and only in its block' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000 arch=thumb
		main: half 0xbf35 0x2001 0xf3ef 0x8010 0xffff 0xffff 0x2002 0x2003
		half 0xf7ff 0xbf04 0x2004 0xfe71 0x8f4d 0xef00 0x0840 0xef00 0x0840 0xef00 0x0840
	EOF
	cat >want <<-EOF &&
		itete lo
		movlo r0, #0x1
		mrshs r0, primask
		.inst 0xffffffff
		movhs r0, #0x2
		movs r0, #0x3
		b.w 0x3ffe1c
		movs r0, #0x4
		vpste
		vaddt.i8 q0, q0, q0
		vadde.i8 q0, q0, q0
		vadd.i8 q0, q0, q0
	EOF
	range t32 0 12 | texts | same want &&
	for at in 34 30 26 22 20 16 14 12 8 4 2 0; do range t32 $at 1; done | texts | tac | same want
'

check 'ETMv3, with a range for each instruction, reads as ETMv4 does' '
	decode etm4-a32 | cs-insn | trace-fmt -f csv -t insn -F pc,text >want && says want movlo &&
	decode etm3 | cs-insn | trace-fmt -f csv -t insn -F pc,text | same want
'

check 'T32 has two sizes, and an IT block ends with its function' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000 arch=thumb
		main: half 0x2001 0xf04f 0x0102 0xbf04 0x4608
		other: half 0x4608
	EOF
	{ range t32 0 4 && range t32 10 1; } | cs-insn | trace-fmt -f csv -F pc,size,opcode,text >out &&
	same out <<-EOF
		pc,size,opcode,text
		0x400000,2,2001,"movs r0, #0x1"
		0x400002,4,f04f0102,"mov.w r1, #0x2"
		0x400006,2,bf04,itt eq
		0x400008,2,4608,"moveq r0, r1"
		0x40000a,2,4608,"mov r0, r1"
	EOF
'

check 'A32 and T32 ranges give the addresses that ETMv3 traces one by one' '
	decode etm3 | trace-filter "kind == \"range\"" | trace-fmt -f csv -F start | tail -n +2 >want &&
	decode etm4-a32 | cs-insn >insns &&
	trace-fmt -f csv -t insn -F pc insns | tail -n +2 | same want &&
	trace-stat --only -t insn --by isa --sort isa --agg "count(!has(text) || text ~ \"inst\")" insns |
	trace-fmt -f csv | tail -n +2 >out &&
	printf "a32,0\nt32,0\n" | same out
'

check 'records and tables give the same rows, with the instructions and cycles of the ranges' '
	decode cycle-accurate | trace-filter --first 3000 --read-all >flow &&
	cs-insn flow | trace-fmt -f csv -F pc,text,cpu,tid,time,cycles,taken >tables &&
	trace-cat --records flow | cs-insn | trace-fmt -f csv -F pc,text,cpu,tid,time,cycles,taken | same tables &&
	trace-stat --only --agg "n=sum(insns),sum(cycles)" flow | trace-fmt -f csv >want &&
	cs-insn flow | trace-stat --only --agg "n=count(has(pc)),sum(cycles)" | trace-fmt -f csv | same want
'

check 'code that came inside the capture is read from the stream' '
	decode kcore | cs-insn | trace-filter -t insn "el == 2" |
	trace-stat --only -t insn --agg "count > 1000,count(!has(text))" | trace-fmt -f csv | tail -n 1 >out &&
	echo true,0 | same out
'

check 'without the code the addresses still come, with a warning' '
	sample && flow >flow && rm root/bin/app &&
	cs-insn flow 2>err | trace-fmt -f csv -t insn -F pc,text | tail -n 1 >out &&
	echo 0x400014, | same out && says err image-missing /bin/app
'

check 'a range may be longer than a table, but not past the limit' '
	range() { echo "{\"type\":\"flow\",\"kind\":\"range\",\"start\":0,\"insns\":$1}"; } &&
	{ range 3 && range 70000 && range 70000; } | trace-cat | cs-insn |
	trace-stat --only --agg "count,distinct(pc),max(pc)" | trace-fmt -f csv | tail -n 1 >out &&
	echo 140003,70000,0x445bc | same out &&
	range 1000000000000 | trace-cat | exits 1 cs-insn >/dev/null 2>err && says err limit
'

check 'the wrong kind of input names what to do' '
	sample && cs-split perf.data | cs-idmap | exits 1 cs-insn >/dev/null 2>err && says err cs-decode &&
	echo "{\"type\":\"spe\"}" | trace-cat | exits 1 cs-insn >/dev/null 2>err && says err SPE
'
finish
