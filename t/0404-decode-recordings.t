#!/bin/sh
# shellcheck disable=SC2016
# What real trace units and recorders write, beyond the plain case.
. "${0%/*}/lib.sh"
. "$TOP/t/flow.sh"

stacked() {
	mkcapture options=retstack <<-EOF
		cpu 0 ete
		image /bin/app 0x400000
		main: bl outer; nop; cbz .skip; nop
		.skip: bl leaf; b main
		outer: bl leaf; ret
		leaf: nop; ret
		trace; start main; $1; ignore 20
	EOF
}

check 'a return that is due outlasts a sync' '
	stacked "atoms E E E E; sync; ts 5; atoms N; addr main+12 el=0; atoms E E E" &&
	both_give start,target <<-EOF
		trace-on,,
		range,0x400000,0x400018
		range,0x400018,0x400020
		range,0x400020,0x40001c
		range,0x40001c,0x400004
		range,0x400004,
		range,0x40000c,0x400020
		range,0x400020,0x400014
		range,0x400014,0x400000
	EOF
'

check 'an exception after the sync decides it too' '
	stacked "atoms E E E E; sync; exception irq main+8; addr leaf el=0; atoms E" &&
	flow start,end | tail -n 4 >got && same got <<-EOF
		range,0x40001c,0x400020
		range,0x400004,0x400008
		exception,,
		range,0x400020,0x400028
	EOF
'

check 'no other entry outlasts the sync, and calls before its address push none' '
	for packets in "atoms E E E; sync; atoms E; addr main+4 el=0; addr leaf" \
		"atoms E; sync; atoms E; addr leaf el=0"; do
		stacked "$packets; atoms E E" && flow reason | tail -n 1 >got &&
		echo gap,image-suspect | same got || exit 1
	done
'

# host PACKETS [OPTIONS]: a kernel at EL2, and the program whose thread runs a guest.
host() {
	mkcapture <<-EOF
		capture system-wide kernel options=${2-contextid2}
		cpu 0 ete
		image /boot/vmlinux 0xffff800008010000 no-map
		_text: nop 4
		enter: nop; eret
		vector: nop; b enter
		other: nop; ret
		map [kernel.kallsyms]_text 0xffff800008010000 0x1000 pgoff=0xffff800008010000 kernel
		task 100 vmm exec
		image /bin/vmm 0x400000
		main: nop; nop; b main
		trace 0; $1
	EOF
}

check 'a guest is never decoded from the files of the host' '
	host "start enter el=2; atoms E; addr other el=1 vmid=100; atoms E; addr main el=0; atoms E
		exception irq main; addr vector el=2; atoms E E; addr main+4 el=0; atoms E
		exception irq main+8; addr vector el=2; atoms E E; addr main el=0; atoms E" &&
	both_give el,tid,reason,dso <<-EOF && says native.err "guest (loss, count 3"
		trace-on,,,,
		range,2,100,,[kernel.kallsyms]_text
		gap,1,100,guest,
		gap,0,100,guest,
		exception,0,100,,
		range,2,100,,[kernel.kallsyms]_text
		range,2,100,,[kernel.kallsyms]_text
		gap,0,100,guest,
		exception,0,100,,
		range,2,100,,[kernel.kallsyms]_text
		range,2,100,,[kernel.kallsyms]_text
		range,0,100,,/bin/vmm
	EOF
'

check 'without a VMID, a kernel that ran at EL2 shows that EL1 is a guest' '
	host "start enter el=2; atoms E; addr other el=1 cid=7; atoms E" contextid &&
	flow el,tid,reason | tail -n 1 >got && echo gap,1,100,guest | same got &&
	host "start other el=1; atoms E" contextid &&
	flow el,dso | tail -n 1 >got && echo "range,1,[kernel.kallsyms]_text" | same got
'

check 'an image at an address serves a guest, unless it may be that of the host' '
	host "start enter el=2; atoms E; addr 0x80000 el=1; atoms E; addr other; atoms E" &&
	printf "\300\003\137\326" >guest.bin &&
	flow start,reason --image guest.bin@0x80000 --image guest.bin@0xffff800008010020 |
		tail -n 2 >got && printf "range,0x80000,\ngap,,guest\n" | same got
'

check 'timestamps that the event asks for count, though TRCCONFIGR lacks them' '
	for options in timestamp_interval timestamp; do
		CPU="ete TRCCONFIGR=0" capture "start main; atoms E; ts 500" "" options=$options &&
		printf "trace-on,500\nrange,500\n" | both_give ts &&
		trace-info --symfs root perf.data | grep -q "options.*timestamp" || exit 1
	done
'

check 'a TRCIDR1 without a version is that of an ETE, even with no TRCDEVARCH' '
	CPU="etm4 TRCIDR1=0x4100fff0 TRCIDR2=0x1088" capture "start main; bytes 0a; atoms E" "" options=contextid2 &&
	both_give tid <<-EOF
		trace-on,
		transaction-start,100
		range,100
	EOF
'
finish
