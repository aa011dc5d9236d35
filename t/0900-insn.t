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
		0x400008,0x1008,4,94000002,bl #0x400010 <work>,call,0x400010,100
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

check 'T32 has two sizes, and an IT block does not outlast its range' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000 arch=thumb
		main: half 0x2001 0xf04f 0x0102 0xbf04 0x4608
		other: half 0x4608
	EOF
	range() {
		printf "{\"type\":\"flow\",\"kind\":\"range\",\"isa\":\"t32\",\"dso\":\"/bin/app\",\"image\":\"root/bin/app\","
		printf "\"start\":%d,\"off\":%d,\"insns\":%d}\n" $((0x400000 + $1)) $((0x1000 + $1)) "$2"
	} &&
	{ range 0 4 && range 10 1; } | trace-cat | cs-insn | trace-fmt -f csv -F pc,size,opcode,text >out &&
	same out <<-EOF
		pc,size,opcode,text
		0x400000,2,2001,"movs r0, #1"
		0x400002,4,f04f0102,"mov.w r1, #2"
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
