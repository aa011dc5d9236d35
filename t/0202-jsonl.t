#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# refused LINE TEXT: the row before the line comes out, and the message names line 2.
refused() {
	printf '{"type":"good"}\n%s\n' "$1" | exits 1 trace-cat >out 2>err &&
		says err "line 2" "$2" && exits 1 trace-fmt out >text && echo good | same text
}

nested() {
	printf '{"type":"x","a":%s{"$bin":"00"}%s}\n' "$(printf "%$1s" | tr ' ' '[')" "$(printf "%$1s" | tr ' ' ']')"
}

check 'each kind of value is spelled as the format says, and reads back' '
	cat >in <<-"EOF" &&
	{"type":"$begin","version":1}
	{"type":"flow","time":"1700000000123456789","ts":"5","start":"0xffff800008012344","end":-1}
	{"type":"x","a":9007199254740992,"b":{"$int":"9007199254740993"},"c":{"$int":"-9223372036854775808"}}
	{"type":"x","a":{"$int":"18446744073709551615"},"b":{"$bin":""},"c":2.0,"d":1e+300,"e":false}
	{"type":"x","a":[1,null,{"k":{"$bin":"ff"}}],"b":"\u0000\u001b\u009b\u202eé\"\\","pc":"main"}
	{"type":"x","a":"0x10","b":"7","pc":3,"$hints":{"a":"hex","b":"time","pc":"dec"}}
	{"type":"$end"}
	EOF
	trace-cat in | trace-fmt -f jsonl | same in
'

check 'numbers may stand where strings are written, and null is absent' '
	echo "{\"type\":\"x\",\"pc\":18446603336355488580,\"time\":5,\"a\":null,\"\$hints\":{\"pc\":\"new\"}}" |
		trace-cat | trace-fmt -f jsonl | sed -n 2p >out &&
	echo "{\"type\":\"x\",\"pc\":\"0xffff800008012344\",\"time\":\"5\"}" | same out
'

check 'random rows come back from JSON Lines unchanged' '
	mktables 3 1 --sections 2 >in &&
	trace-fmt -f jsonl in | trace-cat >back &&
	PYTHONPATH=$TOP/common/stream /usr/bin/python3 -c "
import armtrace
a, b = ([{**row, \"\$hints\": 0} for row in armtrace.rows(open(name, \"rb\"))] for name in (\"in\", \"back\"))
assert len(a) == 4800 and a == b"
'

check 'selection keeps the type, $begin and $end' '
	printf "{\"type\":\"%s\",\"a\":1,\"b\":2}\n" x y | trace-cat | trace-fmt -f jsonl -t y -F b,b >out &&
	same out <<-"EOF"
	{"type":"$begin","version":1}
	{"type":"y","b":2}
	{"type":"$end"}
	EOF
'

check 'a failure passes through JSON Lines with its text unchanged' '
	printf "%s\n" "{\"type\":\"\$begin\",\"version\":1}" "{\"type\":\"\$end\",\"error\":\"cs-decode: no room\"}" >in &&
	exits 1 trace-cat in >stream && exits 1 trace-fmt -f jsonl stream >out && same out <in &&
	exits 1 trace-fmt -f jsonl missing >out && exits 1 trace-cat out >stream &&
	head -n 1 in | exits 1 trace-cat >stream 2>err && says err "cut short"
'

check 'a byte-order mark, CRLF, blank lines, spaces and no last newline change nothing' '
	printf "\357\273\277{\"type\":\"a\"}\r\n\r\n  { \"type\" : \"b\" }  \n{\"type\":\"c\"}" | trace-cat | trace-fmt >out &&
	printf "%s\n" a b c | same out
'

check 'a bad line is named, with its cause' '
	refused "{\"type\":\"x\",}" "bad JSON" &&
	refused "{\"type\":\"x\"} {\"type\":\"y\"}" "bad JSON" &&
	refused "{\"type\":\"x\"," "jq -c" &&
	refused "[{\"type\":\"x\"}]" "one JSON object" &&
	refused "{\"type\":1}" "needs a \"type\"" &&
	refused "{\"type\":\"x\",\"\$rows\":2}" "\$rows" &&
	refused "{\"type\":\"x\",\"a\\u0000b\":2}" "NUL" &&
	refused "{\"type\":\"x\",\"a\":\"é\",}" "bad JSON" &&
	refused "{\"type\":\"x\",\"a\":99999999999999999999}" "too large" &&
	refused "{\"type\":\"x\",\"a\":{\"\$int\":\"18446744073709551616\"}}" "64 bits" &&
	refused "{\"type\":\"x\",\"a\":{\"\$bin\":\"abc\"}}" "hex digits" &&
	refused "{\"type\":\"x\",\"a\":1e999}" "not finite"
'

check 'UTF-16 is refused by name' '
	printf "\377\376{\0" | exits 1 trace-cat >out 2>err && says err UTF-8
'

check 'limits hold at the limit and refuse past it' '
	nested 15 >in && trace-cat in | trace-fmt -f jsonl | sed -n 2p | same in &&
	refused "$(nested 16)" "deep" && refused "$(nested 5000)" "deep" &&
	echo "{\"type\":\"x\"$(seq -f ",\"f%g\":1" 255 | tr -d "\n")}" | trace-cat | trace-fmt >out && says out f255=1 &&
	refused "{\"type\":\"x\"$(seq -f ",\"f%g\":1" 256 | tr -d "\n")}" "256 fields" &&
	refused "{\"type\":\"x\",\"a\":[$(seq -s, 100001)]}" "commas" &&
	{ printf "{" && head -c 40000000 /dev/zero; } | exits 1 trace-cat >out 2>err && says err "longer than 33 MiB"
'

check 'trace-cat joins streams and JSON Lines, compressed or not' '
	echo "{\"type\":\"a\"}" >a.jsonl && echo "{\"type\":\"b\"}" | trace-cat >b && zstd -q a.jsonl b &&
	trace-cat a.jsonl b - a.jsonl.zst b.zst <b | trace-fmt >out &&
	printf "%s\n" a b b a b | same out
'

check '--records gives a plain record for each row' '
	mktables 2 1 >in && trace-cat --records in >plain &&
	trace-fmt -f jsonl in >want && trace-fmt -f jsonl plain | cmp - want &&
	PYTHONPATH=$TOP/common/stream /usr/bin/python3 -c "
import armtrace
records = list(armtrace.records())
assert len(records) == 2402 and not any(\"\$rows\" in record for record in records)" <plain
'

check 'empty input is a failure' '
	exits 1 trace-cat >out 2>err && says err empty
'
check 'a documented field that came without its hint does not gain one' '
	printf "{\"type\":\"flow\",\"cpu\":%d,\"address\":16}\n" 1 2 | trace-cat >in &&
	for tool in "trace-cat -r" "trace-sort --by cpu" "trace-filter cpu==1"; do
		$tool in | trace-fmt -f csv -F address | sed -n 2p
	done | xargs >got && echo 16 16 16 | same got
'

check 'the error of a file whose name is not UTF-8 is still a string' '
	exits 1 trace-fmt -f jsonl "$(printf "a\377")" >out 2>err && says out "\"error\":\"trace-fmt: " xff
'

check 'every tool that reads a stream gives the same for its JSON Lines' '
	cs-split "$DATA/coresight/etm4-basic/perf.data" >split && cs-idmap split >mapped &&
	root="--symfs $DATA/coresight/root" && cs-decode $root mapped | trace-filter --first 300 true >flow &&
	while read -r input tool; do
		$tool $input | trace-fmt -f csv >want &&
		trace-fmt -f jsonl $input | $tool | trace-fmt -f csv | cmp - want && test -s want || exit 1
	done <<-EOF
	split cs-idmap
	mapped cs-decode $root
	flow cs-insn $root
	flow cs-calls $root
	flow trace-sym $root
	flow trace-filter insns>2
	flow trace-sort --by insns
	flow trace-stat --by kind
	EOF
'

check 'streams and JSON Lines may be mixed among the files of one run' '
	echo "{\"type\":\"x\",\"n\":1}" >lines && trace-cat lines >stream && zstd -q lines &&
	trace-stat --agg "sum(n)" lines stream lines.zst | trace-fmt -f csv | sed 1d >out && echo 3 | same out
'
finish
