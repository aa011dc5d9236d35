#!/bin/sh
# shellcheck disable=SC2016
# The code of microcontrollers and snapshots, and ETM trace from a probe.
. "${0%/*}/lib.sh"
. "$TOP/t/capture.sh"

OBJCOPY=aarch64-linux-gnu-objcopy

# thumb PACKETS: trace.bin, of a Cortex-M whose code is root/fw.bin at 0xfffc.
thumb() {
	mkcapture -o trace.bin format=bare <<-EOF
		cpu 0 etm4 TRCIDR2=4
		image /fw.bin 0xfffc arch=thumb flat
		main: half 0xbf00 0xf100 0x0001 0xe7fb 0xbf00
		trace raw
		$1
	EOF
}

listed() {
	armtrace list -f jsonl --raw=none --unit cortex-m55 "$@" trace.bin 2>err | rows insn pc,opcode
}

TURN='0xfffc,bf00 0xfffe,f1000001 0x10002,e7fb'

check_with $OBJCOPY 'HEX and S-record files give the code of the binary, however they were saved' '
	thumb "sync; on; addr main thumb el=0 a32; atoms E" && listed --image root/fw.bin@0xfffc | is "$TURN" &&
	for format in ihex srec; do
		$OBJCOPY -I binary -O $format --change-addresses 0xfffc root/fw.bin plain &&
		{ printf "\357\273\277\n" && tr -d "\r" <plain | tr A-F a-f; } >odd && tr -d "\n" <plain >mac &&
		for file in plain odd mac; do listed --image $file | is "$TURN" || exit; done &&
		cs-split --raw=none trace.bin | cs-idmap --unit cortex-m55 | cs-decode --image plain | cs-insn | rows insn pc,opcode | is "$TURN" &&
		sed "2s/^\(.........\)./\1E/" plain >bad && exits 1 armtrace list --raw=none --unit cortex-m55 --image bad trace.bin 2>err &&
		says err "--image bad: line 2: its checksum is wrong" || exit
	done
'

check 'an interrupt inside a wide instruction is no sign of wrong code' '
	thumb "sync; on; addr main thumb el=0 a32; exception 15 main+4 thumb; addr main thumb; atoms E" &&
	listed --image root/fw.bin@0xfffc >out && test -s out && ! grep image-suspect err
'

check 'with --start, ETM trace needs no sync' '
	thumb "atoms EE" && listed --image root/fw.bin@0xfffc | is && says err --start= && ! grep -E "perf|cycacc" err &&
	listed --image root/fw.bin@0xfffc --start=0xfffc | is "$TURN $TURN" &&
	thumb "bytes 55 55; addr main thumb form=32; atoms E" && listed --image root/fw.bin@0xfffc --skip 2 --start | is "$TURN" &&
	printf "\214" >trace.bin &&
	armtrace list -f jsonl --raw=none --unit cortex-m3 --image root/fw.bin@0xfffc --start=0xfffc trace.bin | rows insn pc,opcode | is "$TURN"
'

check 'with --clock, the ticks of ETM are seconds' '
	thumb "sync; on; addr main thumb el=0 a32; ts 72000000; atoms E" &&
	cs-split --raw=none trace.bin | cs-idmap --unit cortex-m55,TRCCONFIGR=0x801 |
		cs-decode --clock 72MHz --image root/fw.bin@0xfffc | trace-filter "kind == \"range\"" | rows flow time | is 1000000000
'

# snapshot DUMPS PACKETS: two programs at one address, and the trace of a core with these dumps.
snapshot() {
	mksnapshot s && mkcapture -o s/trace.bin -r s format=bare <<-EOF &&
		cpu 0 id=0x10
		image /mem/one.bin 0x8000 flat
		one: nop 2; b one
		image /mem/two.elf 0x8000
		two: nop; b two
		trace
		$2
	EOF
		sed -i '/^\[dump/,$d' s/cpu.ini && printf '%b' "$1" >>s/cpu.ini
}

ranges_of_snapshot() {
	cs-split s | cs-idmap | cs-decode "$@" 2>err | trace-filter 'kind == "range"' | rows flow insns,dso
}

check 'a dump keeps to its level and security state, and an ELF dump is read as one' '
	for spaces in "EL1N EL2 el=2" "N S el=1 secure"; do
		set -- $spaces && first=$1 second=$2 && shift 2 &&
		snapshot "[dump1]\nfile=mem/one.bin\naddress=0x8000\nspace=$first\n[dump2]\nfile=mem/two.elf\naddress=0x8000\nspace=$second\n" \
			"start one el=0; atoms E; exception irq one; addr one $*; atoms E" &&
		ranges_of_snapshot | is 3,mem/one.bin 2,mem/two.elf &&
		ranges_of_snapshot --engine opencsd | is 3,mem/one.bin 2,mem/two.elf || exit
	done
'

check 'a dump at the PC is named as the cause' '
	snapshot "[dump1]\nfile=mem/one.bin\naddress=0x9a41\n" "start one; atoms E" && ranges_of_snapshot | is &&
	says err image-base "which is odd"
'
finish
