#!/bin/sh
# shellcheck disable=SC2016
# A capture that is cut short gives the rows before the cut, and fails.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"
. "${0%/*}/faults.sh"

# cuts: "OFFSET STRETCHES" for a cut at and inside each kind of part of perf.data, with the whole stretches before it.
cuts() {
	/usr/bin/python3 - <<'END'
import struct
data = open("perf.data", "rb").read()
piped = data[8] == 16
at, size = (16, len(data) - 16) if piped else struct.unpack_from("<2Q", data, 40)
end, whole, seen = at + size, 0, set()
cuts = {4: 0, 12: 0} if piped else {4: 0, 12: 0, 60: 0, 104: 0, at - 9: 0, at: 0, end: 3, end + 9: 3, len(data) - 1: 3}
while at < end:
    kind, _, size = struct.unpack_from("<IHH", data, at)
    payload = struct.unpack_from("<Q", data, at + 8)[0] if kind == 71 else 0
    if kind not in seen or kind == 71:
        # A pipe has no end mark, so between two records it is whole.
        places = [at + 4, at + size - 1] + ([at + size, at + size + 9] if payload else []) + ([] if piped else [at])
        cuts |= dict.fromkeys(places, whole)
    seen.add(kind)
    whole += kind == 71
    at += size + payload
for cut in sorted(cuts.items()):
    print(*cut)
END
}

for kind in coresight spe; do
	for format in perf pipe; do
		check "a cut at every kind of boundary: $kind, $format" '
			trace $kind format=$format && cuts >list && test "$(wc -l <list)" -ge 25 && mkdir tmp &&
			while read -r cut whole; do
				echo "cut at $cut" && head -c "$cut" perf.data | TMPDIR=tmp exits 1 decode >got 2>err &&
				grep -q "unfinished\|ends inside" err && ! grep -vx 0x400000 got &&
				test "$(wc -l <got)" -eq "$whole" || { cat err got; exit 1; }
			done <list && rmdir tmp
		'
	done
done

check 'the decoder leaves it to the first and the last stage to spell out a cut' '
	trace coresight && head -c -9 perf.data | exits 1 decode >got 2>err &&
	! grep "^cs-decode: unfinished" err && grep -q "^trace-fmt: .*unfinished.*Copy it again" err
'
finish
