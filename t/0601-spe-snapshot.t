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
finish
