#!/bin/sh
# shellcheck disable=SC2016
# ITM and DWT, as a probe saves them.
. "${0%/*}/lib.sh"
. "$TOP/t/capture.sh"

# swo HEX...: writes swo.bin.
swo() {
	python3 -c 'import sys; sys.stdout.buffer.write(bytes.fromhex(" ".join(sys.argv[1:])))' "$@" >swo.bin
}

# text PORT STRING: the writes of one byte each, in hex.
text() {
	printf '%b' "$2" | od -An -v -tx1 | sed "s/ / $(printf %02x $(($1 * 8 + 1))) /g"
}

# itm FIELDS [OPTION...]: the rows of swo.bin.
itm() {
	fields=$1
	shift
	cs-split --raw=none swo.bin | cs-idmap --unit itm | cs-decode "$@" 2>err | rows flow "$fields"
}

ask() {
	armtrace "$@" --raw --unit itm swo.bin
}

firmware() {
	mkcapture -o unused format=bare <<-EOF
		image /fw.elf 0x8000 arch=thumb
		main: half 0xbf00 0xe7fd
		work: half 0xbf00 0xbf00 0x4770
	EOF
}

check 'text needs no sync, wherever the capture starts, and is not taken for frames' '
	swo $(text 0 "the quick brown fox\njumps over the dog\n") && cp swo.bin whole &&
	ask console --channel 0 | is "the quick brown fox" "jumps over the dog" &&
	tail -c +4 whole >swo.bin && ask console --channel 0 2>err | is "e quick brown fox" "jumps over the dog"
'

check 'decoding goes on after damage, which is counted, and the stated framing holds' '
	swo 00 00 00 00 00 80 $(text 0 "first line\n") c0 81 82 83 84 85 $(text 0 "and the second line is longer\n") &&
	armtrace console --raw=none --unit itm swo.bin 2>err >out && says err bad-packet && ! grep -q wrong-framing err &&
	says out "[0] first line" "second line is longer"
'

for seed in 1 2 3; do
	check "noise gives no rows, $seed" '
		python3 -c "import random, sys; random.seed($seed); sys.stdout.buffer.write(b\"\\x04\" + random.randbytes(50000))" >swo.bin &&
		itm kind | sort -u | is gap && says err "no run of ITM packets" && ! grep -E "perf|cycacc" err
	'
done

check 'a local timestamp dates the packets before it, and says which were delayed' '
	swo 01 41 c0 64 01 42 01 43 d0 84 07 01 44 30 01 45 &&
	itm value,ts,delayed | is 0x41,100, 0x42,1000,timestamp 0x43,1000,timestamp 0x44,1003, 0x45,, &&
	itm time --clock 1MHz --prescale 4 | is 400000 4000000 4000000 4012000 \"\" &&
	exits 2 ask list --clock fast && exits 2 ask list --prescale 3 && exits 2 ask list --watch 4:0
'

check 'global timestamps reach the rows, and a short one keeps the high bits' '
	swo 00 00 00 00 00 80 94 85 81 80 00 b4 82 80 80 00 01 41 94 07 01 42 &&
	itm global_ts,ts | is 134217861,134217861 134217863,134217863
'

check 'DWT packets have names' '
	swo 00 00 00 00 00 80 17 04 80 00 00 15 00 0e 0f 10 0e 0f 20 0e 00 30 05 21 \
		57 06 80 00 00 5e 10 00 9f 2a 00 00 00 85 07 &&
	itm kind,address,sleep,number,name,access,value,data_address >got && same got <<-EOF
		pc-sample,0x8004,,,,,,
		pc-sample,,true,,,,,
		exception,,,15,SysTick,,,
		exception-exit,,,15,SysTick,,,
		exception-resume,,,0,Thread,,,
		counter,,,,cpi,,,
		counter,,,,cycle,,,
		watch,0x8006,,1,,write,0x2a,0x10
		watch,,,0,,read,0x7,
	EOF
'

check_with 'clang ld.lld' 'a watched variable is named, from its low address or from --watch' '
	echo "volatile int ticks[4]; void _start(void) { ticks[1]++; }" >fw.c &&
	clang --target=thumbv7m-none-eabi -g -nostdlib -fuse-ld=lld -Wl,-Tbss=0x20000100 -o fw.elf fw.c &&
	swo 00 00 00 00 00 80 4e 04 01 8d 05 9d 06 &&
	ask list -f jsonl --image fw.elf --watch 1:0x20000108 | rows flow data_sym,data_sym_off | is ticks,0x4 ticks,0x8 &&
	ask timeline --image fw.elf >out && says out "\"ph\":\"C\",\"name\":\"ticks[1]\"" "\"value\":5"
'

check 'top, annotate and diff work on PC samples' '
	firmware && swo 17 04 80 00 00 17 04 80 00 00 17 08 80 00 00 17 00 80 00 00 15 00 17 04 80 00 00 15 00 &&
	ask top -f csv --image root/fw.elf | cut -d , -f 1,3 | is sym,samples work,4 "[sleep],2" main,1 &&
	ask annotate work -f jsonl --image root/fw.elf | rows stat count | is 3 0 1 &&
	head -c 10 swo.bin >old.bin && armtrace diff -c 1 -f csv --raw --unit itm --image root/fw.elf old.bin swo.bin |
		cut -d , -f 4 | is delta 2 &&
	ask top --image root/fw.elf@0x10000 2>err >out; says err image-base
'

# counts_samples ARGUMENT...
counts_samples() {
	armtrace top -f csv --image root/fw.elf "$@" | cut -d , -f 1,3 | is sym,samples work,2 main,1
}

check 'top counts PC samples unasked in a stored stream, a snapshot, and beside an idle ETM' '
	firmware && swo 00 00 00 00 00 80 17 04 80 00 00 17 04 80 00 00 17 00 80 00 00 &&
	cs-split --raw swo.bin | cs-idmap --unit itm >chunks && counts_samples chunks &&
	cs-decode --image root/fw.elf chunks >flow && counts_samples flow &&
	armtrace diff -f csv --image root/fw.elf flow flow >out && says out work,2,2 &&
	mksnapshot saved && cp swo.bin saved/trace.bin && sed -i s/=coresight/=source_data/ saved/trace.ini &&
	sed -i "s/=ETM4/=ITM/; /^TRC/d; \$a ITMTCR=0x10001" saved/etm.ini && counts_samples saved &&
	swo 03 00 00 00 00 00 80 17 04 80 00 00 16 04 80 40 03 00 00 17 00 80 00 00 00 00 00 00 00 00 00 00 &&
	counts_samples --raw=frames --unit 1:itm --unit 2:cortex-m3 swo.bin
'

check 'top fails and says why if there is nothing to count, or a pipe has only PC samples' '
	swo 00 00 00 00 00 80 17 04 80 00 00 && cs-split --raw swo.bin | cs-idmap --unit itm | cs-decode >flow &&
	cat flow | exits 1 armtrace top 2>err && says err "no instructions" pc-sample "--weight samples" &&
	swo $(text 0 "some text\n") && cs-split --raw=none swo.bin | cs-idmap --unit itm >chunks &&
	exits 1 armtrace top chunks 2>err && says err no-instructions "There are no instructions" stimulus
'

# SysTick runs from 100 to 400, and IRQ3 within it from 150 to 200 and again from 500 to 520.
NESTED='0e 0f 10 c0 64 0e 13 10 c0 32 0e 13 20 c0 32 0e 0f 30 0e 0f 20 c0 c8 01 0e 00 30 0e 13 10 c0 64 0e 13 20 c0 14'

check 'interrupts gives own and total time, and the timeline the same runs' '
	swo $NESTED $(text 0 "done\n") 10 &&
	ask interrupts -f jsonl | rows stat name,count,own,total,longest,nesting | is SysTick,1,250,300,300,0 IRQ3,2,70,70,50,1 &&
	ask timeline --clock 1MHz >out && python3 - <<-EOF
		import json
		got = [(e["name"], e["ts"], e.get("dur")) for e in json.load(open("out"))["traceEvents"] if e["ph"] in "Xi"]
		assert sorted(got) == [("IRQ3", 50, 50), ("IRQ3", 400, 20), ("SysTick", 0, 300), ("done", 421, None)], got
	EOF
'

check 'a run whose end was lost is counted, but not timed' '
	swo 0e 0f 10 c0 64 70 0e 0f 10 c0 64 0e 0f 20 c0 05 &&
	ask interrupts -f jsonl 2>err | rows stat count,total | is 2,5 && says err "Run the trace port faster"
'

check 'interrupts works from ETM too' '
	mkcapture options= <<-EOF &&
		image /bin/app 0x400000
		main: nop 4; b main
		outer: nop 5; eret
		inner: nop; eret
		trace
		start main; exception irq main+4; addr outer; exception fiq outer+8; addr inner; atoms E; addr outer+8
		atoms E; addr main+4; atoms E
	EOF
	armtrace interrupts -f jsonl --symfs root perf.data | rows stat name,clock,own,total,nesting | is irq,insns,6,8,0 fiq,insns,2,2,1
'

check 'the console keeps channels apart, gives times, and lets no byte steer a terminal' '
	swo $(text 0 "ab") 10 $(text 1 "x\033[2Jy\r\n") 20 03 63 64 0a 00 30 &&
	ask console >out && printf "%s\n" "[1] x\\x1b[2Jy" "[0] abcd" | same out &&
	ask console --times --clock 1kHz --channel 0 | is "0.001000000 [0] abcd" &&
	ask console --channel 0 | od -An -tx1 | is " 61 62 63 64 0a 00" &&
	script -qec "armtrace console --channel 1 --raw=none --unit itm swo.bin" /dev/null >out && says out "x\\x1b[2Jy" &&
	exits 1 ask console --channel 7 2>err && says err "channels that have writes: 0 1"
'

# The writer waits for its line to come out, so this hangs if the console waits for the end.
check 'a live line arrives before its pipe ends, from standard input or a FIFO' '
	swo $(text 0 "hi\n") && mkfifo port back && for input in - port; do
		{ cat swo.bin && read -r line <back && echo "$line" >heard; } >port &
		timeout 20 armtrace console --raw --unit itm $input <port >back && wait && is "[0] hi" <heard && rm heard || exit
	done
'

check 'a serial device is read as it is, with no line editing' '
	swo $(text 0 "a\003\004b\n") && python3 - <<-EOF
		import os, subprocess, termios, time
		ours, theirs = os.openpty()
		tool = subprocess.Popen(["timeout", "20", "armtrace", "console", "--raw=none", "--unit", "itm", os.ttyname(theirs)],
		                        stdout=subprocess.PIPE)
		while termios.tcgetattr(theirs)[3] & termios.ICANON and tool.poll() is None:
		    time.sleep(0.01)
		os.write(ours, open("swo.bin", "rb").read())
		line = tool.stdout.readline()
		tool.terminate()
		assert line == rb"[0] a\x03\x04b" + b"\n", line
	EOF
'

check 'a pipe that pauses gives the rows of the file, also in frames' '
	mkcapture -o frames.bin format=bare <<-EOF &&
		cpu 0 id=1
		trace framed
		bytes $(text 0 "$(seq 300)" | xargs)
	EOF
	armtrace console --raw=frames --unit 1:itm frames.bin >want && says want "[0] 300" &&
	{ head -c 1001 frames.bin && sleep 0.3 && tail -c +1002 frames.bin; } | armtrace console --raw --unit 1:itm | same want
'

check 'rows that lie in no binary are listed without a complaint about names' '
	swo "$(text 0 "hello there")" && armtrace list --raw=none --unit itm swo.bin >out 2>err &&
	says out stimulus && ! grep "nothing was named" err
'
finish
