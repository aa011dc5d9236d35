#!/bin/sh
# shellcheck disable=SC2016
# summary, tlb, and the parts of a shared line.
. "${0%/*}/lib.sh"
. "$TOP/t/capture.sh"

GCC=aarch64-linux-gnu-gcc

samples() {
	{
		echo 'capture system-wide; cpu 0 spe; task 101 app pid=100; task 102 app pid=100'
		echo 'image /bin/app 0x400000; main: ldr; str; ret; spe 0'
		cat
	} | mkcapture
}

answer() {
	columns=$1
	shift
	armtrace "$@" -f jsonl --symfs root perf.data | rows stat "$columns"
}

check 'sharing is true only where a written address is used by another thread' '
	samples <<-EOF &&
		sample main+4 store tid=101 va=0x9000 total=9 ts=1; sample main load tid=102 va=0x9008 total=9 ts=2
		sample main load tid=101 va=0x9008 total=9 ts=3
		sample main+4 store tid=101 va=0xa000 total=5 ts=4; sample main load tid=102 va=0xa000 total=5 ts=5
	EOF
	answer cache_line,sharing sharing | is 0x9000,false 0xa000,true &&
	answer offset,tid,loads,stores sharing --line 0x9010 | is 0x0,101,0,1 0x8,101,1,0 0x8,102,1,0 &&
	exits 1 armtrace sharing --line 0xb000 perf.data 2>err && says err "nothing is left"
'

check 'tlb orders pages by the cycles of their misses, and summary gives the rates' '
	samples <<-EOF &&
		sample main load tid=101 va=0x9008 total=40 xlat=30 events=retired,tlb-refill ts=1
		sample main load tid=101 va=0x9ff0 total=10 xlat=1 events=retired ts=2
		sample main load tid=101 va=0xa000 total=100 xlat=90 events=retired,tlb-refill,l1d-refill ts=3
		sample main+4 store tid=101 va=0xb000 total=50 xlat=1 events=retired ts=4
	EOF
	answer page,misses,samples,latency tlb | is 0xa000,1,1,90 0x9000,1,2,30 &&
	armtrace summary -f csv perf.data | cut -d , -f 1,3,4,5,7,9 | sed "s,[.][0-9]*,,g" |
		is op,samples,wait,mean,l1_miss,tlb_miss load,3,75,50,33,66 store,1,25,50,0,0
'

for flags in -gdwarf-4 '-gdwarf-5 -gsplit-dwarf'; do
	check_with "$GCC aarch64-linux-gnu-nm" "$flags: members and elements are named" '
		cat >app.c <<-EOF &&
			typedef struct { char tag; int cell[2][3]; union { long whole; char part; } either; } inner;
			volatile struct { long hits[4]; inner in[2]; } stats = { { 1 } };
			int main(void) { return stats.hits[0]; }
		EOF
		$GCC -no-pie $flags -o app app.c &&
		address=0x$(aarch64-linux-gnu-nm app | sed -n "s/ D stats//p") &&
		off=$(aarch64-linux-gnu-objdump -h app | awk "\$2 == \".data\" { print \"0x\" \$6 \" - 0x\" \$4 }") &&
		for skip in 16 32 33 92 104 106; do
			printf "{\"type\":\"spe\",\"data_dso\":\"%s\",\"data_off\":%d}\n" "$PWD/app" $((address + $off + skip))
		done | trace-sym --members | rows spe data_name |
			is "stats.hits[2]" "stats.in[0].tag" "stats.in[0]+0x1" "stats.in[1].cell[1][1]" "stats.in[1].either" "stats.in[1].either+0x2"
	'
done

check 'groups that wait on disk give the result of those in memory' '
	seq 150000 | awk "{ print \"{\\\"type\\\":\\\"x\\\",\\\"k\\\":\" \$1 % 100000 \",\\\"v\\\":\" \$1 \"}\" }" | trace-cat >rows &&
	trace-stat --by k --agg "n=count,sum=sum(v),values=distinct(v),whole=all(sum(v))" --top 2 --sort -sum rows |
		rows stat k,n,sum,values,whole | is 50000,2,200000,2,11250075000 49999,2,199998,2,11250075000 &&
	trace-stat --by k --partial rows | trace-stat --merge | rows stat count | sort | uniq -c | xargs | is 50000 1 50000 2
'
finish
