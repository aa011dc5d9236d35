#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"
. "$TOP/t/flow.sh"

findings() {
	decode --summary "$@" | trace-fmt -f csv -t finding -F code,severity,count | sed 1d
}

check 'a clean capture gets no message, even under --strict' '
	for case in etm4-basic etm4-percpu ete-trbe; do
		cs-split "$DATA/coresight/$case/perf.data" | cs-idmap |
			cs-decode --strict --symfs "$DATA/coresight/root" >flow 2>err && [ ! -s err ] || exit 1
	done
'

check 'an overflow gives a gap, and nothing until the next sync' '
	capture "start main; atoms E; overflow; atoms E E; overflow; start work; atoms N; overflow" &&
	both_give start,reason <<-EOF &&
		trace-on,,
		range,0x400000,
		gap,,overflow
		trace-on,,
		range,0x400020,
		gap,,overflow
	EOF
	[ "$(grep -c overflow native.err)" = 1 ] && says native.err "count 2" &&
	exits 1 decode --strict >stream
'

check 'a bad packet gives a gap at its offset in the capture' '
	CPU=ete capture "start main; atoms E; bytes 08; atoms E E; start work; atoms N" &&
	both_give start,reason <<-EOF &&
		trace-on,,
		range,0x400000,
		gap,,bad-packet
		trace-on,,
		range,0x400020,
	EOF
	says native.err bad-packet &&
	offset=$(flow offset | sed -n "s/^gap,//p") &&
	[ "$(od -An -tx1 -j "$offset" -N 1 perf.data)" = " 08" ]
'

check 'the offset of a packet in framed trace is that of its frame' '
	capture "start main; atoms E; unit id=0x30; bytes 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f 10 11 12 13 14 15; unit 0; event 13; event 13" &&
	offset=$(decode --packets | trace-fmt -f csv -t packet -F name,offset | sed -n "s/^I_EVENT,//p" | sed q) &&
	od -An -tx1 -j "$offset" -N 16 perf.data | grep -q " 7[cd]"
'

check 'a return with no address and an empty stack makes up no range' '
	capture "start work; atoms E E E E; addr main; atoms E" "" options=retstack &&
	flow start,reason >got && same got <<-EOF
		trace-on,,
		range,0x400020,
		range,0x400028,
		gap,,image-suspect
		range,0x400000,
	EOF
'

check 'calls in missing code leave no stale return address' '
	capture "start main+12; atoms E; addr 0x900000; atoms E E; addr work; atoms E E E" "" options=retstack &&
	flow start,reason >got && same got <<-EOF
		trace-on,,
		range,0x40000c,
		gap,,unmapped
		range,0x400020,
		range,0x400028,
		gap,,unmapped
	EOF
'

check 'missing code gives a gap with its address, and decoding resumes at the next one' '
	capture "start work; atoms E E; addr 0x500010; atoms E N E; addr main; atoms E" "map /lib/gone.so 0x500000 0x1000 pgoff=0x2000" &&
	both_give start,target,reason,address,dso,off <<-EOF &&
		trace-on,,,,,,
		range,0x400020,0x400028,,,/bin/app,0x1020
		range,0x400028,0x500010,,,/bin/app,0x1028
		gap,,,image-missing,0x500010,/lib/gone.so,0x2010
		range,0x400000,0x400020,,,/bin/app,0x1000
	EOF
	says native.err image-missing /lib/gone.so
'

check 'trace that gives no range is a failure with its reason, but not in a shard' '
	capture "start main; atoms E; exception irq work" && rm -r root/bin &&
	exits 1 decode >stream 2>err && says err "nothing was decoded" image-missing /bin/app &&
	exits 1 trace-fmt stream >out && says out exception &&
	cs-split perf.data | trace-shard 1/2 | cs-idmap | cs-decode --symfs root >stream
'

check 'a full TRBE buffer loses the end, and a wrapped sink the start' '
	CPU=ete TRACE=flags=truncated capture "start main; atoms E" &&
	both_give reason <<-EOF &&
		trace-on,
		range,
		gap,buffer-full
	EOF
	TRACE=flags=truncated capture "barrier; atoms E E; start main; atoms E" &&
	both_give reason <<-EOF
		gap,buffer-full
		trace-on,
		range,
	EOF
'

check 'a capture cut inside its trace ends in a gap' '
	CPU=ete capture "start main; atoms E; ignore 400" "" format=pipe &&
	head -c -300 perf.data >cut && mv cut perf.data &&
	exits 1 decode >stream && { trace-fmt -f csv -t flow -F kind,reason stream >got; true; } &&
	tail -n 2 got >last && printf "range,\ngap,unfinished\n" | same last
'

check 'every byte is accounted for' '
	CPU=ete capture "bytes 01 02 03; sync; addr main el=0 cid=100 form=32; atoms E; ignore 5; bytes 08 f7 f7; sync; bytes 9a 01" "" options=contextid &&
	decode --summary | trace-fmt -f csv -t source -F bytes,decoded,unsynced,skipped,padding,rows,insns >got &&
	printf "bytes,decoded,unsynced,skipped,padding,rows,insns\n54,41,3,5,5,1,3\n" | same got &&
	findings >got && says got late-sync,note,1
'

check 'bytes before the first sync are a loss when they are most of the trace' '
	capture "atoms E N E2400; start main; atoms E" &&
	flow reason >got 2>err && says got gap,late-sync && says err "late-sync (loss"
'

check 'trace without a sync stops with no-sync' '
	capture "atoms E N E; addr main" &&
	exits 1 decode >stream 2>err && says err "no-sync (stop"
'

check 'errors after most syncs point at the registers' '
	capture "start main; bytes 08; start main; bytes 08; start main; bytes 08" &&
	exits 1 decode >stream 2>err && says err "wrong-config (stop" TRCIDR0=0x
'

check 'loads and stores as P0 elements are refused by name' '
	CPU="etm4 TRCCONFIGR=0x47" capture "start main; atoms E" &&
	exits 1 decode >stream 2>err && says err unsupported-trace TRCCONFIGR
'

check 'a jump that is not taken keeps its row, and makes the image suspect' '
	capture "start main; atoms N E" &&
	both_give start,taken <<-EOF && says native.err "image-suspect (skew" "1 of 2 ranges" 0x400000
		trace-on,,
		range,0x400000,0
		range,0x40000c,1
	EOF
'

check 'the suspect place that is named is the first in the trace, not the lowest' '
	capture "start work+8; atoms N; start main; atoms N" &&
	decode >stream 2>err && says err "2 of 2 ranges" "the first at 0x400028"
'

check 'an address to which the code does not lead is a gap' '
	capture "start work; atoms N; addr work+4; addr main+12; atoms E" &&
	both_give start,address,reason <<-EOF && says native.err "image-suspect (loss" "/bin/app in 1 place"
		trace-on,,,
		range,0x400020,,
		gap,,0x400024,image-suspect
		range,0x40000c,,
	EOF
'

check 'in a hot loop too, and the gap has the offset of the address' '
	mkcapture <<-EOF &&
		cpu 0 ete
		image /bin/app 0x400000
		loop: nop; cbnz loop
		other: nop; ret
		trace; start loop; atoms E40; addr loop; atoms E40; addr other form=64; atoms E; ignore 20
	EOF
	flow address,offset | uniq >got && offset=$(sed -n "s/^gap,0x400000,//p" got) &&
	[ "$(grep -c gap got)" = 1 ] && [ "$(od -An -tx1 -j "$offset" -N 1 perf.data)" = " 9d" ]
'

check 'a walk past the length limit is a gap' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: nop; org 0x450000; last: ret
		trace; start main; atoms E; addr last; atoms E
	EOF
	both_give start,reason,address <<-EOF && says native.err "image-suspect (loss"
		trace-on,,,
		gap,,image-suspect,0x400000
		range,0x450000,,
	EOF
'

check 'without IDs in the trace, threads come from switch records' '
	capture "start main tid=0 ts=50; atoms E; ts 300; atoms E" "fork 101 thread; time 10; switch 100; time 200; switch 101" &&
	both_give tid <<-EOF && says native.err no-context
		trace-on,100
		range,100
		range,101
	EOF
'

check 'no timestamps is a note for one source and a warning for two' '
	capture "start main; atoms E" "" options=contextid && findings >got && says got no-time,note &&
	CPU="etm4; cpu 1 etm4" capture "start main; atoms E; unit 1; start main; atoms E" "" options=contextid &&
	decode >stream 2>err && says err "no-time (skew"
'

check 'a timestamp that falls gives no time' '
	capture "start main ts=90; atoms E; ts 40 full; atoms E" &&
	both_give ts,time <<-EOF && says native.err time-stuck
		trace-on,90,90
		range,90,90
		range,40,
	EOF
'

check 'ticks of another clock stay ticks, unless trusted' '
	CPU="etm4 TS_SOURCE=2" capture "start main ts=90; atoms E" &&
	flow ts,time >got 2>err && says got range,90, && ! grep -q ,90,90 got && says err time-foreign &&
	flow ts,time --trust-time >got 2>err && says got range,90,90 && [ ! -s err ]
'

check 'the packets that crash or stall OpenCSD 1.3.3 give gaps' '
	for hex in "f7 95 01 30" "2e ff ff ff ff 07" "ac 03 95 01"; do
		for depth in 0 8; do
			CPU="ete TRCIDR8=$depth" capture "start main; bytes $hex; start work; atoms N; start work; atoms N; commit 1; start work; atoms N E E E E E E E E" &&
			flow start,reason --engine opencsd >got && says got range,0x400020 || exit 1
		done
	done
'

check 'the death of OpenCSD costs one stretch' '
	capture "start main; atoms E; trace; start work; atoms E; start main; atoms E" &&
	cs-split perf.data | trace-shard 1/2 | cs-idmap >first &&
	cs-split perf.data | trace-shard 2/2 | cs-idmap >second && mkfifo pipe &&
	{ cs-decode -j 1 --engine opencsd --symfs root <pipe >stream 2>err & } && decoder=$! &&
	{
		cat first &&
		for _ in $(seq 300); do
			[ -s stream ] && pkill -KILL -P $decoder && break
			sleep 0.1
		done &&
		cat second
	} >pipe && wait $decoder &&
	trace-fmt -f csv -t flow -F kind,start,reason stream >got &&
	says got gap,,decoder-crash && says err decoder-crash && [ "$(tail -n 1 got)" = range,0x400000, ]
'

check 'a stage that is left out or doubled is named' '
	capture "start main; atoms E" &&
	cs-split perf.data | exits 1 cs-decode >stream 2>err && says err cs-idmap &&
	decode | exits 1 cs-decode >stream 2>err && says err "decoded already" &&
	exits 1 cs-decode perf.data >stream 2>err && says err cs-split
'

check 'a chunk that lacks its last piece fails, after the rows that it has' '
	capture "start main; atoms E E E; addr main; ignore 60" &&
	cs-split perf.data | cs-idmap | cut-chunks 50 | trace-filter -t chunk more |
		exits 1 cs-decode --symfs root >stream 2>err && says err "last piece" &&
	exits 1 trace-fmt -f csv -t flow -F kind stream >got && says got range
'
finish
