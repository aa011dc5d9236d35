#!/bin/sh
# shellcheck disable=SC2016
# Hostile names of threads, files and symbols, through every recipe.
. "${0%/*}/lib.sh"

# Each name holds an escape sequence, a C1 control, a line break and what parts cells or frames.
hostile() {
	{
		echo "cpu 0 $1"
		cat <<-"EOF"
			task 100 $'=\x1b[2J\n;,"\x9b' exec
			image $'/bin/@\x1b[2J\n;,"\x9b' 0x400000
			label $'+\x1b[2J\n;,"\x9b'
			bl 0x400008; nop
			label $'-\x1b[2J\r;,"\xc2\x9b'
			ldr; cbz 0x400008; ret
		EOF
		echo "$2"
	} | mkcapture
}

# tame 'RECIPE...'...: whether the image is found or not, neither output has a control but tab and newline.
tame() {
	for recipe; do
		for symfs in . root; do
			# shellcheck disable=SC2086 # it holds several words
			armtrace $recipe --symfs $symfs perf.data >out 2>err
			/usr/bin/python3 - "$recipe" <<-"EOF" || return
			import csv, json, re, sys
			out, err = (open(name, "rb").read().decode() for name in ("out", "err"))
			assert not re.search("[\0-\10\13-\37\x7f-\x9f]|^;", out + err, re.M), (sys.argv, out, err)
			if "csv" in sys.argv[1]:
			    rows = list(csv.reader(out.splitlines()))
			    assert len(set(map(len, rows))) <= 1, rows
			    assert not any(re.match("[-+=@]", cell) for row in rows for cell in row), rows
			if "jsonl" in sys.argv[1]:
			    assert all(map(json.loads, out.splitlines()))
			EOF
		done
		grep -q 2J out || {
			echo "no name in the output of $recipe" >&2
			return 1
		}
	done
}

check 'in instruction trace' '
	hostile etm4 "trace; start 0x400000; atoms E N E; addr 0x400004" &&
	tame info list "list -f csv" "list -f jsonl" last top "top -f csv" stacks timeline "profile -f autofdo" \
		"profile -f llvm -o to/" &&
	test "$(ls to)" = ___2J_____.llvm
'

check 'in samples' '
	hostile spe "spe 0; sample 0x400008 load tid=100 va=0x9000 total=9 ts=5; sample 0x40000c branch tid=100 events=mispred ts=6" &&
	tame info list "list -f csv" top mem "branches -f csv" "mem -f jsonl"
'
finish
