#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"
. "$TOP/t/capture.sh"

PROGRAM='image /bin/app 0x400000
main: nop
work: nop; cbz .rare; b work
.rare: ldr; ret'

listing() {
	armtrace annotate work -f jsonl --symfs root perf.data | rows stat "$1"
}

check 'each instruction has its count, also if it never ran, and a range may fall in from outside' '
	mkcapture <<-EOF &&
		$PROGRAM
		trace
		start main; atoms NE NE N
	EOF
	listing address,count,taken,not_taken | is 0x400004,3,0,0 0x400008,3,0,3 0x40000c,2,0,0 0x400010,0,0,0 0x400014,0,0,0 &&
	armtrace annotate work --symfs root perf.data >out &&
	says out "work (app): 8 instructions, 88.89% of all" "400008:  cbz" "0x400010 <work+0xc>  ; taken 0 of 3"
'

check 'cycles go to the instruction that ends their range' '
	mkcapture options=cycacc <<-EOF &&
		$PROGRAM
		trace
		start work threshold=1; atoms N; cycles 7; atoms E; cycles 2; atoms N; cycles 5
	EOF
	listing cycles | is 0 12 2 0 0
'

check 'samples give latency, misses and mispredictions' '
	mkcapture <<-EOF &&
		cpu 0 spe
		$PROGRAM
		spe 0
		sample .rare load total=100 events=retired,l1d-refill,tlb-refill ts=1
		sample .rare load total=20 events=retired,l1d-refill,llc-refill ts=2
		sample work+4 branch total=5 events=retired,mispred ts=3
	EOF
	listing count,latency,l1_misses,llc_misses,tlb_misses,mispredicted |
		is 0,0,0,0,0,0 1,5,0,0,0,1 0,0,0,0,0,0 2,120,2,1,1,0 0,0,0,0,0,0
'

check 'Thumb code is listed by its own sizes, with the counts of list' '
	set -- --symfs "$DATA/coresight/root" "$DATA/coresight/ptm/perf.data" &&
	name=$(armtrace top -c 1 -f csv "$@" | sed -n "2s/,.*//p") &&
	armtrace list -f jsonl --where "sym == \"$name\"" "$@" | trace-stat -t insn --by off --sort off | rows stat off,count >want &&
	test -s want && armtrace annotate "$name" -f jsonl "$@" | rows stat off,count | grep -v ",0\$" | same want
'
finish
