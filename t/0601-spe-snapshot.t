#!/bin/sh
# shellcheck disable=SC2016
# SPE that was recorded in snapshot mode.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

check 'SPE in snapshot mode: bytes that two snapshots hold give one row, and none taken says so' '
	{
		echo "capture snapshot format=pipe; cpu 0 spe; spe flags=overwrite"
		for n in 1 2 3; do echo "sample $((n * 4)) tid=7 ts=$n size=64"; done
		echo "round; spe flags=overwrite; sample 16 tid=7 ts=4 size=64"
	} | mkcapture && /usr/bin/python3 - <<-EOF &&
		import struct
		data = open("perf.data", "rb").read()
		first, second = data.index(b"G\0\0\0\0\0\x30\0"), data.rindex(b"G\0\0\0\0\0\x30\0")
		header = data[second:second + 8] + struct.pack("<2Q", 64 + 100, 192 - 100) + data[second + 24:second + 48]
		open("overlap.data", "wb").write(data[:second] + header + data[first + 48:][92:192] + data[second + 48:])
	EOF
	spe-decode overlap.data | rows spe pc >got && printf "0x4\n0x8\n0xc\n0x10\n" | same got &&
	cat overlap.data | spe-decode --unordered | rows spe pc | same got &&
	account "parts, framing[\"padding\"]" overlap.data >got && echo "356 100" | same got &&
	echo "cpu 0 spe; aux 4096 4096 flags=overwrite" | mkcapture &&
	exits 1 spe-decode perf.data >out 2>err && says err "none was taken"
'

# ring SIZES BURST...: snapshots of a ring of 8 KiB, as the driver fills it and perf saves it, with so many samples
# before each. Samples take the SIZES in turn, and their data addresses count them. `saved` lists the whole ones.
ring() {
	PYTHONPATH=$TOP/t/tools /usr/bin/python3 - "$@" <<-'EOF'
		import struct, sys
		from traceasm import Capture
		from traceasm.container import record
		from traceasm.spe import Spe
		RING, HALF, sizes = 8192, 4096, [int(size) for size in sys.argv[1].split(",")]
		capture = Capture("root", snapshot=True, format="pipe")
		capture.cpu(0, "spe")
		stream, starts, saved, old = bytearray(), [], set(), 0
		def announce(start):
		    if len(stream) > start:
		        capture.aux((len(stream) - 1) % RING + 1, len(stream) - start, flags="overwrite")
		for count in map(int, sys.argv[2:]):
		    start = len(stream)
		    for _ in range(count):
		        if -len(stream) % HALF < 64:
		            announce(start)
		            stream += bytes(-len(stream) % HALF)
		            start = len(stream)
		        packets, n = Spe(), len(starts)
		        packets.sample(4, "load", tid=100, va=n, ts=1000 + n, size=sizes[n % len(sizes)])
		        starts.append(len(stream))
		        stream += packets.data
		    announce(start)
		    first = len(stream) - RING if len(stream) >= RING else old
		    data, old = stream[first:], len(stream)
		    data += bytes(-len(data) % 8)
		    saved.update(n for n, at in enumerate(starts) if at >= first)
		    capture.records.append(record(71, struct.pack("<3QIii4x", len(data), first % RING, 0, 0, 100, 0)) + data)
		    capture.round()
		capture.write("perf.data")
		open("saved", "w").writelines(f"{n:#x}\n" for n in sorted(saved))
	EOF
}

check 'positions recur on each lap of the ring, and each saved sample comes out once' '
	for plan in "64 150 150 128 0 10" "64 20 30 100 1" "44,60,39 50 140 30 400 0 7 170"; do
		ring $plan && spe-decode perf.data | rows spe va | same saved &&
		cat perf.data | spe-decode --unordered | rows spe va | same saved &&
		for k in 1 2 3; do spe-decode --shard $k/3 perf.data; done | rows spe va | sort >got &&
			sort saved | same got || exit
	done
'
finish
