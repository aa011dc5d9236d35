#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

decode() {
	cs-split "$1" | cs-idmap | cs-decode --symfs "$2"
}

check 'a range is cut at each function, and only its last piece has the branch' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl one; svc
		one: nop 2
		two: nop
		three: nop 2; ret
		trace
		start main; atoms EE; addr main+4
	EOF
	decode perf.data root >flow &&
	trace-sym --split sym flow | trace-filter "has(insns)" | trace-fmt -f csv -F sym,start,end,last,off,insns,branch >out &&
	same out <<-EOF &&
		sym,start,end,last,off,insns,branch
		main,0x400000,0x400004,0x400000,0x1000,1,call
		one,0x400008,0x400010,0x40000c,0x1008,2,
		two,0x400010,0x400014,0x400010,0x1010,1,
		three,0x400014,0x400020,0x40001c,0x1014,3,return
	EOF
	trace-sym flow | trace-sym --split sym | trace-filter "has(insns)" |
		trace-fmt -f csv -F sym,start,end,last,off,insns,branch | same out &&
	exits 2 trace-sym --split line --no-lines flow
'

check 'T32 is cut between instructions of both sizes' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000 arch=thumb
		one: half 0xbf00 0xf3af 0x8000
		two: half 0xbf00
		three: half 0xf3af 0x8000 0xbf00 0x4770
		trace
		start 0x400000 thumb; atoms E
	EOF
	armtrace top -f csv --symfs root perf.data | cut -d, -f1,3 | xargs >out &&
	echo sym,insns three,3 one,2 two,1 | same out
'

check 'pieces that overflow a table keep their order and their own fields' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		one: nop
		two: nop
		three: b one
		trace
		start one; atoms E30000; ts 2000; atoms E20000
	EOF
	decode perf.data root >flow && trace-sym --split sym flow >split &&
	cs-insn flow | trace-fmt -f csv >want && cs-insn split | trace-fmt -f csv | cmp - want &&
	trace-stat -b sym split | trace-fmt -f csv >out && says out one,50000 two,50000 three,50000
'

check 'by line, file or inlined function, top agrees with a count of single instructions' '
	ROOT=$DATA/coresight/root ETM=$DATA/coresight/etm4-percpu/perf.data &&
	decode "$ETM" "$ROOT" | cs-insn | trace-sym >insns &&
	for keys in line "f=basename(file),cpu" sym,inlined,inlined_at; do
		trace-stat -t insn --by "$keys" --agg insns=count insns | trace-fmt -f csv -t stat >want &&
		armtrace top --by "$keys" -c 9999 -f csv --symfs "$ROOT" "$ETM" | sed "s/,[^,]*\$//" | same want || exit
	done &&
	armtrace -n top --by start,branch "$ETM" >out && ! grep -e --split out
'
finish
