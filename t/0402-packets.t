#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"
. "$TOP/t/flow.sh"

packets() {
	fields=$1
	shift
	cs-decode --packets "$@" | trace-fmt -f csv -t packet -F "$fields" | sed 1d
}

# bare PROTOCOL HEX...: chunks of these bytes.
bare() {
	protocol=$1
	shift
	echo "trace raw; bytes $*" | mkcapture format=bare -o bare.bin &&
		cs-split --raw=none bare.bin | cs-idmap --unit "$protocol"
}

check 'packets have their mnemonic, bytes and meaning, and need no code' '
	CPU=ete capture "bytes 55; sync; addr main el=1 cid=7; atoms EEN; exception irq work; ts 300; bytes 08 9a 01" && rm -r root &&
	cs-split perf.data | cs-idmap | packets name,text,error >got && same got <<-EOF
		I_NOT_SYNC,,not-synced
		I_ASYNC,,
		I_TRACE_INFO,INFO=0x0 SPEC=0 CYCT=0,
		I_ADDR_CTXT_L_64IS0,Addr=0x0000000000400000 AArch64 EL1 NS CID=0x7,
		I_ATOM_F3,EEN,
		I_EXCEPT,Type=14 irq,
		I_ADDR_S_IS0,Addr=0x0000000000400020,
		I_TIMESTAMP,TS=0x12c,
		I_RESERVED,,reserved
		I_INCOMPLETE_EOT,,incomplete
	EOF
'

check 'both engines list the same packets, under the same names' '
	for seed in 3 5; do
		random-trace $seed rows | mkcapture && cs-split perf.data | cs-idmap >chunks &&
		packets offset,bytes,name,error <chunks >native && [ "$(wc -l <native)" -gt 1000 ] &&
		packets offset,bytes,name,error --engine opencsd <chunks | same native || exit 1
	done
'

check 'ETMv3 and PTM packets come from OpenCSD' '
	cs-split "$DATA/coresight/etm3/perf.data" | cs-idmap | packets name,error | sort -u >got &&
	says got A_SYNC, I_SYNC, P_HDR, BRANCH_ADDRESS, &&
	cs-split "$DATA/coresight/ptm/perf.data" | cs-idmap | packets name,error | sort -u >got &&
	says got ASYNC, ISYNC, ATOM, BRANCH_ADDRESS, && ! grep -v ",$" got
'

check 'ITM gives its packets, and a row for each write' '
	bare itm 41 00 00 00 00 00 80 09 41 30 18 0b 01 02 03 04 70 0e 10 20 94 81 01 00 00 00 00 00 80 04 02 >chunks &&
	packets name,text,error <chunks >got && same got <<-EOF &&
		ITM_NOTSYNC,,not-synced
		ITM_ASYNC,,
		ITM_SWIT,Port=1 Data=0x41,
		ITM_TS_LOCAL,TS=0x3,
		ITM_EXTENSION,SH=0 Value=0x1,
		ITM_SWIT,Port=33 Data=0x04030201,
		ITM_OVERFLOW,,
		ITM_DWT,Source=1 Data=0x2010,
		ITM_GTS_1,TS=0x81,
		ITM_ASYNC,,
		ITM_RESERVED,,reserved
		ITM_INCOMPLETE_EOT,,incomplete
	EOF
	cs-decode chunks | trace-fmt -f csv -t flow -F kind,channel,value,size,ts,reason >got && same got <<-EOF
		kind,channel,value,size,ts,reason
		gap,,,,,late-sync
		stimulus,1,0x41,8,3,
		stimulus,33,0x4030201,32,,
		gap,,,,,overflow
		exception-exit,,,,,
		gap,,,,,bad-packet
	EOF
'

check 'STM gives its packets, and a row for each write' '
	bare stm ff ff ff ff ff ff ff ff ff ff 0f 0f 30 41 31 50 24 0a >chunks &&
	packets name,error <chunks >got && says got ASYNC, VERSION, M8, C8, D8, &&
	cs-decode chunks | trace-fmt -f csv -t flow -F kind,master,channel,value,size >got &&
	says got stimulus,65,5,0x2a,8
'

check 'the packet parsers can be used alone: they include neither the flow nor tables' '
	(cd "$TOP/common" && ${CC:-cc} -MM -I. cs/etm4/packet*.c cs/itm/packet.c spe/packet.c) >needs &&
	says needs cs/etm4/packet.h && ! grep -E "(flow|table|stream|image)/" needs
'
finish
