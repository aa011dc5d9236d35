#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

export PYTHONPATH="$TOP/common/stream"

# stage EXPRESSION: a filter whose output is that expression over `rows`.
stage() {
	/usr/bin/python3 -c "import armtrace; armtrace.run(lambda rows: $1)"
}

check 'the reader gives the rows that the tools see, in every layout' '
	mktables 7 0 --sections 2 | trace-fmt -f jsonl >want &&
	mktables 7 3 --sections 2 | stage rows | trace-fmt -f jsonl | cmp - want
'

check 'a filter changes rows, and finds absent fields left out' '
	printf "{\"type\":\"x\"%s}\n" ",\"n\":1" "" ",\"n\":3" | trace-cat |
		stage "(r | {\"twice\": 2 * r[\"n\"]} for r in rows if \"n\" in r)" | trace-fmt -f csv >out &&
	printf "%s\n" n,twice 1,2 3,6 | same out
'

check 'cut, empty and foreign input fail the filter and the stage after it' '
	mktables 1 1 --rows 5 >whole && head -c -1 whole >in-frame && head -c -13 whole >in-section &&
	: >empty && echo text >foreign &&
	for input in in-frame in-section empty foreign; do
		exits 1 stage "[next(rows)]" <$input >out 2>err && test "$(wc -l <err)" = 1 &&
		exits 1 trace-fmt out >text 2>told && says told "$(cat err)" || exit 1
	done
'

check 'the error of an earlier stage travels on unchanged' '
	{ trace-cat missing >failed; exits 1 stage rows <failed >out; } &&
	trace-fmt -f jsonl failed >want; trace-fmt -f jsonl out | same want && says want "trace-cat: "
'

check 'an exception in the filter fails the pipeline' '
	mktables 1 1 --rows 5 | exits 1 stage "(1 / 0 for r in rows)" >out &&
	exits 1 trace-fmt out 2>err && says err ZeroDivisionError
'

check 'a newer version, an unknown key and a bad table are refused' '
	/usr/bin/python3 - <<-"EOF"
	import io, armtrace, msgpack
	for record in ({"type": "$begin", "version": 2}, {"type": "$new"}, {"type": "x", "$new": 1}, [],
	               {"type": "x", "$rows": 2, "$cols": {"a": [1]}},
	               {"type": "x", "$rows": 1, "$cols": {"a": {"width": 1, "data": b"a", "delta": 1}}},
	               {"type": "x", "$rows": 1, "$cols": {"a": {"width": 1, "data": b"a", "dict": []}}}):
	    try:
	        list(armtrace.rows(io.BytesIO(msgpack.packb(msgpack.packb(record)))))
	    except armtrace.StreamError:
	        continue
	    raise SystemExit(f"accepted {record}")
	EOF
'

check 'what a filter prints goes to standard error, and leaves the stream whole' '
	echo "{\"type\":\"x\",\"n\":1}" | trace-cat >in &&
	stage "(print(\"saw\", r[\"n\"], flush=True) or __import__(\"os\").system(\"echo child\") or r for r in rows)" \
		<in 2>err | trace-fmt -f csv >out &&
	printf "%s\n" n 1 | same out && printf "%s\n" "saw 1" child | same err
'
finish
