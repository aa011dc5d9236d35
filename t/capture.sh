# shellcheck shell=sh
# For the tests of cs-split, cs-idmap and trace-shard, after lib.sh.

# rows TYPE FIELDS: the stream on standard input as CSV, without its heading.
rows() {
	trace-fmt -f csv -t "$1" -F "$2" >rows.csv
	set -- $?
	tail -n +2 rows.csv
	return "$1"
}

# ranges [OPTION...]: decodes the chunks on standard input.
ranges() {
	cs-idmap | cs-decode "$@" | trace-filter 'kind == "range"' | rows flow cpu,start,end
}

# record [SETTING...]: a capture of a small program, from the statements on standard input.
# It can run as `start main; atoms E`, which gives 0x400000, or `start work; atoms E`, 0x400010.
record() {
	cat >statements
	{
		grep '^[[:space:]]*\(capture\|cpu\) ' statements
		echo 'image /bin/app 0x400000; main: nop 2; bl work; b main; work: ret'
		grep -v '^[[:space:]]*\(capture\|cpu\) ' statements
	} | mkcapture "$@"
}

# found CODE,SEVERITY...: the stream on standard input has these findings, leaving aside no-index.
found() {
	rows finding code,severity 2>/dev/null | grep -v '^no-index,' | sort >found.csv
	for finding; do echo "$finding"; done | sort | same found.csv
}

# poke FILE OFFSET BYTES: overwrites bytes, given as for printf.
poke() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# place_of FILE HEX [N]: the offset of the N-th occurrence of these bytes, from 0.
place_of() {
	/usr/bin/python3 -c 'import re, sys
print([m.start() for m in re.finditer(re.escape(bytes.fromhex(sys.argv[2])), open(sys.argv[1], "rb").read())][int(sys.argv[3])])' "$1" "$2" "${3:-0}"
}

# account PYTHON ARGUMENT...: prints an expression over trace-info's `sources`, of which `framing` is one.
account() {
	expression=$1
	shift
	trace-info --json "$@" | /usr/bin/python3 -c 'import json, sys
sources = json.load(sys.stdin)["sources"]
framing = next((s for s in sources if s["protocol"] == "framing"), None)
parts = sum(s[k] for s in sources for k in "decoded unsynced skipped padding unclaimed".split())
print(*eval(sys.argv[1]))' "$expression"
}
