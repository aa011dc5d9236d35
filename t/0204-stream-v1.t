#!/bin/sh
# shellcheck disable=SC2016
# t/data/v1 holds streams as the first release wrote them. They are never to be made again.
. "${0%/*}/lib.sh"

export PYTHONPATH="$TOP/common/stream"

# undocumented FILE...: prints each type.field in the streams that armtrace-stream(5) lacks.
undocumented() {
	trace-cat "$@" | /usr/bin/python3 -c '
import armtrace, re, sys
types = open(sys.argv[1]).read().split(".Sh RECORD TYPES\n")[1].split(".Sh ")[0]
common, *parts = types.split("\n.Ss ")
names = lambda text: {"type", "$hints", *" ".join(re.findall(r"(?m)^\.It Va (.*)", text)).split()}
fields = {part.split()[0]: names(common + part) for part in parts}
for kind, name in sorted({(row["type"], name) for row in armtrace.rows() for name in row}):
    if name not in fields[kind] and kind not in ("stat", "partial") and not re.match(r"[A-Z]{3}|(counter|address)\d", name):
        print(f"{kind}.{name}")' "$TOP/man/armtrace-stream.5"
}

check 'each stored stream opens whole, with the rows that it had' '
	for stream in "$DATA"/v1/*.zst; do
		trace-fmt -f jsonl "$stream" >rows && trace-fmt --all "$stream" >text &&
		echo "$(sha256sum <rows | cut -c 1-16) $(wc -l <rows) ${stream##*/}" || exit 1
	done >sums &&
	same sums <"$DATA/v1/SUMS"
'

check 'they hold every documented type but those that are newer' '
	trace-fmt -f csv --all -F type "$DATA"/v1/*.zst | tail -n +2 | sort -u >types &&
	sed -n "/^.Sh RECORD TYPES/,/^.Sh WIRE/s/^.Ss //p" "$TOP/man/armtrace-stream.5" | grep -vx -e shard -e evidence -e function -e interrupt | sort | same types
'

check 'the Python reader gives the same rows' '
	trace-fmt -f jsonl "$DATA"/v1/*.zst >want &&
	zstd -dc "$DATA"/v1/*.zst | /usr/bin/python3 -c "import armtrace; armtrace.run(iter)" | trace-fmt -f jsonl | cmp - want
'

check 'stored chunks still decode, and stored partial results still merge' '
	cs-decode "$DATA/v1/chunks.zst" | trace-fmt -f csv -F kind,start,end,time >out &&
	trace-fmt -f csv -F kind,start,end,time "$DATA/v1/flow.zst" | same out &&
	trace-prof --merge -f autofdo "$DATA/v1/profile.zst" | grep -qx 1100-1108:1 &&
	trace-stat --merge "$DATA/v1/partial.zst" | trace-fmt -f csv >out &&
	trace-fmt -f csv "$DATA/v1/stat.zst" | same out &&
	cs-calls --merge "$DATA/v1/stack.zst" | grep -q "main;work 1$"
'

check 'every field that the tools write today is documented' '
	for case in "$DATA"/coresight/*/perf.data*; do
		test ! -e "${case%/*}/must-fail" || continue
		cs-split "$case" | trace-shard 1/1 | cs-idmap | tee -a all >chunks &&
		{ cs-decode --symfs "$DATA/coresight/root" chunks | trace-filter --per kind --first 20 >>all; } || exit 1
	done 2>/dev/null &&
	cs-split "$DATA"/coresight/etm4-percpu/perf.data* | cs-idmap >chunks &&
	cs-decode --symfs "$DATA/coresight/root" chunks | trace-filter --read-all --first 500 >flow &&
	for case in "$DATA"/spe/*/perf.data*; do
		spe-decode --symfs "$DATA/spe/root" "$case" | trace-filter --read-all --first 200 | trace-sym --source >>all || exit 1
	done 2>/dev/null &&
	{
		cs-decode --symfs "$DATA/coresight/root" --summary chunks && cs-decode --packets chunks | trace-filter --first 50 &&
		spe-decode --summary "$DATA"/spe/cpu-context/perf.data* &&
		cs-insn flow | trace-sym --source && cs-calls flow && cs-calls --partial flow && trace-prof --partial flow
	} >>all &&
	undocumented all "$DATA"/v1/*.zst >out && same out </dev/null &&
	echo "{\"type\":\"flow\",\"novel\":1}" | undocumented >out && echo flow.novel | same out
'
finish
