#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# rows FIRST LAST: a section of flow rows with these numbers, on two CPUs by turns.
rows() {
	seq "$1" "$2" | awk '{ printf "{\"type\":\"flow\",\"insns\":%d,\"cpu\":%d}\n", $1, $1 % 2 }' | trace-cat
}

# wide_rows COUNT CPUS: rows of 64 kB each.
wide_rows() {
	seq 0 $(($1 - 1)) | awk -v cpus="$2" 'BEGIN { for (text = "x"; length(text) < 60000;) text = text text }
		{ printf "{\"type\":\"flow\",\"insns\":%d,\"cpu\":%d,\"name\":\"%s\"}\n", $1, $1 % cpus, $1 text }'
}

# gives NUMBER...: standard input has just these rows.
gives() {
	trace-fmt -f csv -t flow -F insns >got && printf '%s\n' insns "$@" | same got
}

check 'any options give the rows of a plain model, in any layout' 'tablemodel filter 120'

check 'rows around matches come once each' '
	rows 1 20 | trace-filter -B 1 -A 2 "insns in (1, 3, 10)" | gives 1 2 3 4 5 9 10 11 12 &&
	rows 1 20 | trace-filter -C 2 -A 0 "insns == 10" | gives 8 9 10
'

check '--first and --last count matches, and need no expression' '
	rows 1 20 | trace-filter --last 2 | gives 19 20 &&
	rows 1 20 | trace-filter --last 0 | gives &&
	rows 1 20 | trace-filter --first 1 -A 1 "insns > 5" | gives 6 7 &&
	rows 1 20 | trace-filter --last 1 -B 2 "insns % 7 == 0" | gives 12 13 14 &&
	rows 1 20 | trace-filter --last 2 --per cpu | gives 18 20 17 19
'

check '--each-run starts afresh when the key changes, and --keep-end adds the rows before the end' '
	rows 1 20 | trace-filter --last 1 --per "insns > 7 && insns < 15" --each-run | gives 7 14 20 &&
	rows 1 20 | trace-filter --last 1 -B 2 --keep-end "insns == 9" | gives 7 8 9 19 20 &&
	exits 2 trace-filter --each-run true
'

check '--uniq keeps the first of each run of matches, within a section' '
	rows 1 20 | trace-filter --uniq "insns > 7 && insns < 15" | gives 1 8 15 &&
	rows 1 20 | trace-filter --uniq cpu "insns % 4 == 0 || insns == 9" | gives 4 9 12 &&
	{ rows 1 3 && rows 4 6; } | trace-filter --uniq type | gives 1 4 &&
	rows 1 200000 | trace-filter --uniq "insns - insns % 2" --last 2 | gives 199998 200000
'

check 'the last rows of many keys go to a temporary file, and come back in order' '
	wide_rows 1400 700 >in &&
	trace-filter --last 1 --per cpu true in | gives $(seq 700 1399) &&
	TMPDIR=none exits 1 trace-filter --last 1 --per cpu true in >out 2>err && says err "temporary file"
'

check 'neighbours end with their section, but the count of matches goes on' '
	{ rows 1 3 && rows 4 6 && rows 7 9; } >in &&
	trace-filter -C 1 "insns in (3, 7)" in | gives 2 3 7 8 &&
	trace-filter --first 4 true in | gives 1 2 3 4 &&
	trace-filter --last 4 true in | gives 6 7 8 9
'

check '--first stops reading, unless told to read all' '
	{ rows 1 9 && echo junk; } >in &&
	trace-filter --first 1 true in | gives 1 &&
	exits 1 trace-filter --first 1 --read-all true in >out &&
	exits 1 trace-filter --first 1 --strict true in >out
'

check 'a cut stream still gives its last rows, and fails' '
	rows 1 9 | head -c -3 | exits 1 trace-filter --last 2 >out 2>err &&
	says err "cut short" &&
	exits 1 trace-fmt -f csv -F insns out >got && printf "insns\n8\n9\n" | same got
'

check 'context passes ahead of the rows, and -t chooses one type' '
	trace-cat >in <<-EOF &&
	{"type":"memory","name":"a","size":1,"off":0,"data":{"\$bin":"00"}}
	{"type":"flow","cpu":1}
	{"type":"spe","cpu":2}
	{"type":"task","cpu":3}
	EOF
	types() { trace-filter "$@" in | trace-fmt --all -f csv -F type | xargs; } &&
	test "$(types false)" = "type memory task" &&
	test "$(types --last 1 true)" = "type memory task spe" &&
	test "$(types -t spe false)" = "type memory flow task" &&
	test "$(types -t task false)" = "type memory flow spe"
'

check 'a bad expression is shown with a mark under the place' '
	exits 2 trace-filter "comm == \"é\" && cpu = 1" 2>err &&
	same err <<-EOF
	trace-filter: write ==, not =
	    comm == "é" && cpu = 1
	                       ^
	EOF
'

check 'an expression past the depth limit is refused in a few short lines' '
	exits 2 trace-filter "$(printf "%060000d" 0 | tr 0 "(")" 2>err &&
	says err "at most 256 deep" && test "$(wc -c <err)" -lt 300
'

check 'a misspelt field or type gets one warning, and a documented one none' '
	rows 1 3 >in &&
	trace-filter "isns > 1 || isns < 1" in >out 2>err &&
	says err isns "cpu insns" && test "$(wc -l <err)" = 1 &&
	trace-filter -t flwo true in >out 2>err && says err flwo &&
	trace-filter "lat_total > 1" in >out 2>err && same err </dev/null
'

check 'trace that is not decoded names the missing stage, unless chunks are meant' '
	echo "{\"type\":\"chunk\",\"id\":16}" | trace-cat >in &&
	exits 1 trace-filter "insns > 1" in >out 2>err && says err "cs-idmap | cs-decode" &&
	exits 1 trace-filter -t flow true in >out 2>err && says err cs-decode &&
	trace-filter "id == 16" in | trace-fmt -f csv -F id >got && printf "id\n16\n" | same got
'

check 'a file in place of the expression is bad usage' '
	rows 1 3 >saved.trace &&
	exits 2 trace-filter --last 1 saved.trace 2>err && says err "true saved.trace" &&
	exits 2 trace-filter
'

check 'stat rows are filtered by their columns, which keep their order' '
	rows 1 6 | trace-stat --by "insns & 1,tid" --agg "sum(insns),count" >in &&
	trace-filter "sum(insns) < 10" in | trace-fmt -f csv >got &&
	printf "insns & 1,tid,sum(insns),count\n1,,9,3\n" | same got
'

check 'an integer may have the suffixes of C' '
	spe-decode "$DATA/spe/cpu-context/perf.data" | trace-stat --by "a=0x10ULL + 1u,b=2L" | trace-fmt -f csv -F a,b >out &&
	printf "%s\n" a,b 17,2 | same out &&
	exits 2 trace-filter 0xUL && exits 2 trace-filter 1.5u && exits 2 trace-filter 1ULLL
'
finish
