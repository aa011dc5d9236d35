#!/bin/sh
# shellcheck disable=SC2016
# What recipes must keep apart: captures, threads, periods and the rows behind their columns.
. "${0%/*}/lib.sh"

# spe FILE SETTINGS: a capture of the statements on standard input.
spe() {
	{
		echo "capture system-wide $2; cpu 0-1 spe; image /bin/app 0x400000"
		echo "add: ldr; str; b zap; zap: ldr; str; b add"
		cat
	} | mkcapture -o "$1"
}

# answer RECIPE COLUMNS ARGUMENT...: the rows on one line.
answer() {
	recipe=$1 columns=$2
	shift 2
	armtrace "$recipe" -f jsonl --symfs root "$@" 2>err | trace-cat | trace-fmt -f csv -F "$columns" |
		sed 1d | xargs
}

# zap has fewer samples of each kind, but they stand for more.
two_periods() {
	spe a period=1024 <<-EOF && spe b period=8192 <<-EOF
		spe 0
		sample add load tid=100 va=0x9000 total=10 ts=1; sample add load tid=100 va=0x9000 total=10 ts=2
		sample add+8 branch tid=100 target=zap events=mispred ts=3
		sample add+8 branch tid=100 target=zap events=mispred ts=4
	EOF
		spe 0
		sample zap load tid=100 va=0x9000 total=10 ts=1
		sample zap+8 branch tid=100 target=add events=mispred ts=2
		sample add+8 branch tid=100 target=zap events=retired ts=3
	EOF
}

check 'shares and order heed the periods, and counts stay those of samples' '
	two_periods && for jobs in "" "-j 2"; do
		answer top sym,samples,latency $jobs a b | is zap,2,10 add,5,20 &&
		answer mem sym,loads,latency,percent $jobs a b | is zap,1,10,80.0 add,2,20,20.0 &&
		answer branches sym,mispredicted,samples,percent $jobs a b | is zap,1,1,100.0 add,2,3,20.0 || exit
	done
'

check 'a profile counts in the periods that its samples share' '
	two_periods && profile() { armtrace profile -f autofdo --symfs root "$@" 2>err; } &&
	profile b >out && says out 100c:1 &&
	profile a b >out && says out 1000:2 1008:10 100c:8 &&
	profile -j 2 b a | same out &&
	for name in a b; do spe-decode --symfs root $name | trace-prof --partial; done |
		trace-prof --merge --partial | trace-prof --merge -f autofdo | same out
'

check 'a table keeps the threads of two captures apart' '
	two_periods && answer top tid,samples,capture --by tid a b | is 100,3,b 100,4,a
'

check 'sharing keeps captures apart, whatever the keys' '
	for tid in 100 101; do
		echo "task $tid app; spe 0; sample add+4 store tid=$tid va=0x9000 pa=0x5000 total=5 ts=1" | spe $tid || exit
	done &&
	spe both <<-EOF &&
		fork 101 thread; spe 0
		sample add+4 store tid=100 va=0x9000 pa=0x5000 total=5 ts=1
		sample add load tid=101 va=0x9008 pa=0x5008 total=5 ts=2
	EOF
	answer sharing cache_line,stores,capture 100 both 101 | is 0x5000,1,both &&
	answer sharing stores,capture -j 2 --by op==op 100 both 101 | is 1,both
'

check 'sharing knows atomics, kernel addresses and idle tasks, and names a true writer' '
	spe perf.data kernel <<-EOF &&
		fork 101 thread; task 100; fork 200; spe 0
		sample add load tid=100 va=0x9000 subclass=6 total=90 ts=1
		sample add load tid=101 va=0x9008 total=90 ts=2
		sample add+4 store tid=100 va=0xffff800082000000 total=50 ts=3
		sample zap+4 store tid=200 va=0xffff800082000000 total=1 ts=4
		sample zap+4 store tid=200 va=0xffff800082000000 total=1 ts=5
		sample add+4 store tid=100 va=0xa000 total=5 ts=6; sample add+4 store tid=200 va=0xa000 total=5 ts=7
		sample add+4 store tid=0 va=0xffff800083000000 total=1 ts=8
		sample add+4 store va=0xb000 total=1 ts=9
		spe 1
		sample add load tid=0 va=0xffff800083000000 total=1 ts=8
		sample add+4 store va=0xb000 total=1 ts=9
	EOF
	answer sharing cache_line,stores,threads,writer perf.data |
		is 0x9000,1,2,add 0xffff800082000000,3,2,zap 0xffff800083000000,1,2,
'

# migrates SETTINGS: a thread runs on CPU 1, and then on CPU 0. The rest of the script is on standard input.
migrates() {
	{
		echo "capture $1; cpu 0-1 etm4 $2; image /bin/app 0x400000"
		echo "first: nop; b second; second: nop; b third; third: nop; fourth: nop; b first"
		cat
	} | mkcapture
}

check 'last follows a thread across CPUs by ticks, or by fragments' '
	echo "trace 0; start second ts=200; atoms E; trace 1; start first ts=100; atoms E" | migrates "" TS_SOURCE=0 &&
	answer last sym -c 3 perf.data | is first second second &&
	echo "trace 1; start first; atoms E; trace 0; start second; atoms E; trace 1; start third; atoms E" |
		migrates options=contextid &&
	answer last sym -c 6 perf.data | is first second second third fourth fourth &&
	answer last sym -c 3 --before fourth perf.data | is second third fourth
'

check 'last --before finds what ran on another CPU, though the thread went back there' '
	migrates <<-EOF &&
		trace 0; start first ts=100; atoms E; on; addr second; ts 300; atoms E
		on; addr first; atoms E; on; addr first; atoms E; on; addr first; atoms E
		trace 1; start third ts=200; atoms E
	EOF
	answer last sym -c 4 --before third perf.data | is first first "" third
'

check 'a fragment without a timestamp keeps its place in last' '
	migrates <<-EOF &&
		trace 1; start first ts=100; atoms E
		trace 0; sync; on; addr second el=0 cid=100; atoms E
		trace 1; start third ts=300; atoms E
	EOF
	answer last sym -c 6 perf.data | is first second second third fourth fourth
'

check 'last keeps untimed samples in the order of the file' '
	spe perf.data options=jitter <<-EOF &&
		spe 1; sample add tid=100
		spe 0; sample zap tid=100
	EOF
	answer last sym perf.data | is add zap
'

check 'last shows every capture, with the files that it came with' '
	for name in a b; do
		mkdir $name && (cd $name && mkcapture -r . <<-EOF) && tar -C $name -cf $name.tar . || exit
			image /bin/app 0x400000 build-id=
			$name: nop; b $name
			trace
			start $name; atoms EE
		EOF
	done && mkdir root &&
	answer last sym -c 2 a.tar b.tar | is a a b b && answer last sym -c 1 --before b a.tar b.tar | is b
'

check 'last keeps the pauses in trace that names no thread' '
	echo "trace 0; start first; atoms E; on; addr third; atoms E" | migrates options=timestamp &&
	armtrace last -c 4 --symfs root perf.data >out && says out trace-on
'

check 'a function that never ran fails last --before, with the nearest names' '
	echo "trace 0; start first; atoms EE" | migrates &&
	exits 1 armtrace last --before secnod --symfs root perf.data 2>err &&
	says err "'\''secnod'\'' is in the trace; the nearest: '\''second'\''," && [ "$(wc -l <err)" = 1 ]
'

check 'a carried key goes through temporary files, and leaves no field' '
	awk "BEGIN { for (i = 0; i < 60000; i++) print \"{\\\"type\\\":\\\"x\\\",\\\"n\\\":\" i (i % 3 ? \"\" : \",\\\"t\\\":\" i) \"}\" }" |
		trace-cat >in && trace-fmt -f csv in >want &&
	trace-sort --carry --by t --memory 1 in | trace-fmt -f csv | cmp - want
'
finish
