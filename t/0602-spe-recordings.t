#!/bin/sh
# shellcheck disable=SC2016
# SPE as real machines record it: other clocks, containers, guests, JITs, mixed cores, simpleperf.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

# named FIELDS: the samples on standard input, sorted.
named() {
	trace-sym 2>/dev/null | rows spe "$1" | sort
}

# gives FIELDS ROW...: the script on standard input gives these rows, however it is decoded.
gives() {
	fields=$1
	shift
	printf '%s\n' "$@" | sort >wanted
	mkdir -p root && mkcapture format=pipe && decode='spe-decode --symfs root' &&
		$decode perf.data >stream 2>err && named "$fields" <stream | same wanted &&
		dd if=perf.data status=none | $decode --unordered 2>/dev/null | named "$fields" | same wanted &&
		for k in 1 2; do $decode --shard $k/2 perf.data 2>/dev/null; done | named "$fields" | same wanted
}

TWO='task 7 server exec; image /bin/server 0x400000; serve: ldr; ret
task 8 client exec; image /bin/client 0x400000; ask: str; ret'

check 'another clock: its offset comes from the closest AUX record, not from the first' '
	gives time,comm 5001000001,server 5004000001,server 5014000001,client <<-EOF &&
		capture records-ahead=5000000000; cpu 0-1 spe; $TWO
		time 100; switch 7; switch 7 cpu=1; time 11000000; switch 8
		spe 1; sample serve ts=1000000
		spe 0; sample serve ts=4000000; sample ask ts=14000000
	EOF
	rows finding code <stream >got && says got spe-other-clock
'

check 'another clock: the last sample stays before its thread leaves' '
	gives comm server <<-EOF
		capture records-ahead=7000; cpu 0 spe; $TWO
		time 100; switch 7; time 9000; switch 7 out; time 9500; spe; sample serve ts=8000
	EOF
'

check 'another clock: it drifts by 100 parts in a million' '
	{
		echo "capture records-ahead=1000000; cpu 0 spe"
		for s in 1 2 3 4 5; do echo "time $((s * 1000100000 + s % 2 * 900)); spe; sample 4 ts=${s}000000000"; done
	} | mkcapture && spe-decode perf.data | trace-stat --by "t=(time + 5000) / 10000" | rows stat t | sort >got &&
	printf "%s\n" 100110 200120 300130 400140 500150 | same got
'

check 'another clock: with no AUX record, rows have no time' '
	echo "capture records-ahead=9; cpu 0 spe; spe no-aux; sample 4 ts=5" | gives ts,time 5, && says err spe-no-clock
'

check 'in a container, a context ID is tied to its thread, also beside a switch' '
	gives ts,tid,comm,sym 50000,7,server,serve 100001,7,server,serve 150000,8,client,ask 250000,555,, \
		350000,7,server,serve 9,8,client,ask <<-EOF
		capture system-wide; cpu 0-1 spe; $TWO
		time 1000; switch 7; time 100000; switch 8; time 200000; switch 0; time 300000; switch 7
		spe 0; sample serve tid=40007 ts=50000; sample serve tid=40007 ts=100001; sample ask tid=7 ts=150000
		sample serve tid=555 ts=250000; sample serve tid=40007 ts=350000
		spe 1; sample ask tid=7 ts=9
	EOF
'

check 'in a container, a thread has its own buffer' '
	echo "capture per-thread; cpu 0 spe; $TWO; spe; sample ask tid=40008" | gives tid,comm,sym 8,client,ask &&
	rows finding code <stream >got && says got spe-namespace
'

check 'outside a container, a thread that no record names stays as it is' '
	echo "cpu 0 spe; $TWO; switch 7; spe; sample 4 tid=99 ts=50000; sample 4 tid=7 ts=90000" | gives tid,comm 99, 7,server
'

HOST='capture kernel; cpu 0 spe; image /boot/vmlinux 0xffff800008010000 no-map; _text: nop; ret
map [kernel.kallsyms]_text 0xffff800008010000 0x1000 pgoff=0xffff800008010000 kernel
task 100 vmm exec; image /bin/vmm 0x400000; main: ldr; ret; switch 100'

check 'a guest is named from nothing of the host' '
	for context in tid=100 ""; do
		gives ts,comm,dso,data_dso 2,vmm,/bin/vmm, 3,vmm,, 4,vmm,, "5,vmm,[kernel.kallsyms]_text," 6,vmm,/bin/vmm, <<-EOF || exit
			$HOST
			spe; sample main $context ts=2; sample _text load el=1 va=_text $context ts=3
			sample main load va=main $context ts=4; sample _text el=2 $context ts=5; sample main $context ts=6
		EOF
	done && rows finding code,count <stream >got && says got guest,2
'

check 'a guest is known by its own context ID, which names no thread of the host' '
	{
		echo "$HOST; spe"
		for ts in $(seq 2 9); do echo "pc main; context 100; context 1 el=1; ts $ts"; done
		echo "pad 99"
	} | mkcapture && spe-decode --symfs root perf.data | rows spe tid,dso | uniq >got && echo 100, | same got
'

check 'a kernel at EL1 is the host, also under a hypervisor' '
	echo "$HOST; spe; sample 0x8000 el=2 ts=2; sample _text el=1 ts=3" | gives ts,dso 2, "3,[kernel.kallsyms]_text"
'

check 'perf inject --jit: the time chooses the function, whatever the mode of its file' '
	gives ts,sym 200,first 400,second <<-EOF
		cpu 0 spe; task 100 node exec; map //anon 0x70000000 0x40000 prot=rwx
		image /jitted-100-1.so 0x70001040 pie no-map build-id=; first: ldr; ret
		image /jitted-100-2.so 0x70001040 pie no-map build-id=; second: ldr; ret
		time 100; jitted /jitted-100-1.so first 8; time 300; jitted /jitted-100-2.so second 8 mode=0x8180
		spe; sample first tid=100 ts=200; sample second tid=100 ts=400
	EOF
'

BPF=0xffff800083000000

check 'a BPF program has its name while it is loaded, even inside the map of the kernel' '
	gives ts,sym,sym_off 5,, 20,bpf_prog_a,0x10 21,, 35,, 50,bpf_prog_b,0x8 <<-EOF &&
		capture kernel; cpu 0 spe; map [kernel.kallsyms]_text 0xffff800080000000 0x10000000 kernel
		time 10; ksymbol bpf_prog_a $BPF 0x200; time 30; ksymbol bpf_prog_a $BPF 0x200 removed
		time 40; ksymbol bpf_prog_b $BPF+8 0x100
		spe; sample $BPF+16 el=2 ts=5; sample $BPF+16 el=2 ts=20; sample $BPF+0x200 el=2 ts=21
		sample $BPF+16 el=2 ts=35; sample $BPF+16 el=2 ts=50
	EOF
	echo "capture kernel; cpu 0 ete; ksymbol bpf_prog_a $BPF 0x200; trace; start $BPF+4 el=1 ts=9; atoms E" | mkcapture &&
	{ cs-split perf.data | cs-idmap | cs-decode | trace-sym | rows flow kind,sym >got; says got gap,bpf_prog_a; }
'

check 'without times, a stretch has the maps of its place in the file' '
	for ts in "" ts=; do
		gives sym first second <<-EOF || exit
			capture per-thread; cpu 0 spe; image /bin/a 0x400000; first: ret
			spe; sample first ${ts:+ts=10}; round; round
			image /bin/b 0x400000; second: ret
			spe; sample second ${ts:+ts=20}
		EOF
	done
'

SOURCES='spe 0; sample 4 load source=14 ts=1; spe 1; sample 4 load source=14 ts=2; spe 2; sample 4 load source=14 ts=3'

check 'the CPUs of a second SPE PMU keep their MIDR' '
	echo "cpu 0-1 spe MIDR=0x410fd871; cpu 2 spe MIDR=0x410fd851 PMU_TYPE=-1; $SOURCES" | gives cpu,source 0,dram 1,dram 2,dram
'

check 'a sample carries its period' 'echo "capture period=4096; cpu 0 spe; spe; sample 4 ts=1" | gives period 4096'

check 'mixed cores with one MIDR: names only where the core is known' '
	old="capture header=1; cpu 0-2 spe MIDR=0x410fd871; $SOURCES"
	echo "$old; pmus armv8_pmuv3_0 arm_spe_0 arm_dsu_0 arm_dsu_1" | gives cpu,source 0,dram 1,dram 2,dram &&
	echo "$old; pmus armv8_pmuv3_0 arm_spe_0 arm_spe_1" | gives cpu,source 0,dram 1,14 2,14 && says err "several kinds" &&
	echo "$old; pmus armv9_cortex_a725 armv9_cortex_x925 arm_spe_0" | gives cpu,source 0,dram 1,14 2,14 &&
	echo "$old; pmus armv8_pmuv3_1:1 armv8_pmuv3_0:0,2-3" | gives cpu,source 0,dram 1,14 2,dram &&
	spe-decode --core 1:cortex-x925 perf.data | rows spe source | uniq >got && echo dram | same got
'

check 'simpleperf: plain or compressed, and whatever follows the head of its metadata' '
	head=0400000000000000010000000000000001000000090000000000000000000000
	for z in z ""; do for block in 1010101010101010000000000000000011d80f41000000000100000000000000,dram 0123456789abcdef,14; do
		echo "capture format=simpleperf no-info $z; cpu 0 spe; $TWO; record 70 $head ${block%,*}
			spe; sample ask load tid=8 source=14 ts=5" | mkcapture &&
		spe-decode --symfs root perf.data | named comm,sym,source >got && echo "client,ask,${block#*,}" | same got &&
		account "parts, sources[0][\"decoded\"]" perf.data >got && echo 32 30 | same got || exit
	done; done
'

check 'info tells how many ordinary samples there are' '
	for format in perf simpleperf; do for trace in "cpu 0 spe; spe; sample 4 ts=1" "trace; start 4"; do
		echo "$trace; record 9 0000000000000000; record 9 0000000000000000; record 9 0000000000000000" |
			mkcapture format=$format && { trace-info perf.data >got; says got other-samples "3 ordinary samples"; } || exit
	done; done
'
finish
