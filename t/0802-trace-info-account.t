#!/bin/sh
# shellcheck disable=SC2016
# The account that trace-info gives of every byte of trace.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

payload_of() {
	/usr/bin/python3 -c 'import re, sys
sizes = re.findall(b"G\0\0\0\0\0\x30\0(.{8})", open(sys.argv[1], "rb").read(), re.S)
print(sum(int.from_bytes(size, "little") for size in sizes))' "$1"
}

for case in coresight/etm4-percpu coresight/ete-trbe coresight/snapshot coresight/pipe spe/cpu-context; do
	check "the sources add up to the payloads: $case" '
		file=$DATA/$case/perf.data && payload=$(payload_of "$file") &&
		account "sum(s[\"bytes\"] for s in sources), parts" --symfs "$DATA/${case%/*}/root" "$file" >got &&
		echo "$payload $payload" | same got
	'
done

check 'bytes before the first ID are unclaimed, and blank frames are padding' '
	mksnapshot s && { printf "\2\2\2\2\2\2\2\2\2\2\2\2\2\2\2\0" && head -c 32 /dev/zero &&
		printf "\2\2\2\2\1\2\0\0\0\0\0\0\0\0\0\4" && cat s/trace.bin && printf odd; } >new && mv new s/trace.bin &&
	account "framing[\"unclaimed\"], parts" s >got && echo "20 $(wc -c <s/trace.bin)" | same got &&
	cs-split s | rows source type >got && same got </dev/null
'
finish
