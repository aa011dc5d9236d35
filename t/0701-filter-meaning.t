#!/bin/sh
# shellcheck disable=SC2016
# A comparison that could never match does what was meant, or is bad usage.
. "${0%/*}/lib.sh"

trace-cat >"$SCRATCH/rows" <<'EOF'
{"type":"spe","cpu":1,"time":"309766459542979","pc":"0x400a98","op":"load","source":"dram","events":["retired","tlb-refill"],"dso":"/bin/app","off":8,"comm":"12"}
{"type":"spe","cpu":2,"time":"309766460573299","pc":"0x400b00","op":"load","source":"system-cache","events":["l1d-refill","bit48"],"dso":"/lib/libc.so","off":8}
{"type":"spe","cpu":3,"time":"309766461000000","pc":"0x400b04","op":"branch","subclass":["conditional"],"events":["mispred"]}
{"type":"flow","cpu":4,"kind":"exception","name":"irq","isa":"a64"}
EOF

# Each line has the CPUs of the rows that are kept, and the expression.
while read -r cpus expression; do
	check "$expression" '
		trace-filter "$expression" "$SCRATCH/rows" >kept 2>err && same err </dev/null &&
		test "$(trace-fmt -f csv -F cpu kept | sed 1d | tr -d "\n")" = "${cpus#-}"
	'
done <<'EOF'
1 "tlb-miss" in events
2 "L1D_MISS" in events
3 "branch-miss" in events && "COND" in subclass
2 "bit48" in events
- "llc-refill" in events || op == "store" || reason == "overflow" || source == "l3" || type == "mine"
1 source == "DRAM"
1 "Local RAM" == source
2 source == "L3"
2 source != "RAM"
123 op in ("LD", "Branch")
4 kind == "Exception" && name == "IRQ" && isa == "A64" && type == "FLOW"
1 pc == "0x400a98" && comm == "12"
23 pc != "0x400a98"
23 pc >= "0x400b00"
24 cpu in ("2", 4)
2 time == 309766.460573299
2 time in ("309766.460573299", 1.5)
2 time == "309766460573299"
23 309766.46 < time
3 time - 309766.46 > 0.0006
23 time > 3.0976646e14 && time > 309766460000000.0 && time * 1e-9 > 309766.46
12 coalesce(op, "none") == "LOAD"
1 dso == "app"
2 dso in ("libc.so", "libm.so")
1 events ~ "^tlb"
EOF

# Each line has a part of the message, and the expression.
while IFS='|' read -r words expression; do
	check "$expression is refused" '
		exits 2 trace-filter "$expression" "$SCRATCH/rows" >kept 2>err && says err "$words" "^" &&
		exits 1 trace-fmt kept >out
	'
done <<'EOF'
mean "load"|op == "lod"
mean "store"|op != "stores"
mean "range"|kind in ("gap", "rnage")
mean "tlb-refill"|"tlb-misses" in events
mean "overflow"|reason == "overflw"
mean "dram"|source ~ "DRAM"
no order|op > "m"
write "load"|op == load
write "branch"|op == branch
write "tlb-refill"|tlb-refill in events
is a list|events == "mispred"
holds numbers|pc == "400a98"
holds numbers|pc ~ "^0x400"
holds texts|comm == 12
data_source|source == 14
put s after|time > 309766
has()|cpu == absent
EOF

check 'every option that takes an expression reads it so' '
	cp "$SCRATCH/rows" in && bad="op == \"lod\"" &&
	exits 2 trace-sort --by "$bad" in >out && exits 2 trace-filter --per "$bad" --last 1 true in >out &&
	exits 2 trace-stat --by "$bad" in >out && exits 2 trace-stat --agg "count($bad)" in >out &&
	exits 2 trace-stat --by op --having "$bad" in >out &&
	trace-stat --by op in | exits 2 trace-filter "$bad" >out &&
	trace-stat --by "from=time" in | exits 2 trace-filter "from > 309766.46" >out &&
	trace-stat --by op --agg "n=count(\"tlb-miss\" in events)" --having "op == \"LOAD\" && max(time) > 309766.46" in |
		trace-fmt -f csv >out && printf "op,n\nload,1\n" | same out
'

check 'a field or a type in the wrong case is bad usage' '
	exits 2 trace-filter "CPU == 1" "$SCRATCH/rows" >out 2>err && says err "write cpu" &&
	exits 2 trace-stat -t SPE "$SCRATCH/rows" >out 2>err && says err "write spe"
'

check 'rows of your own may hold any name' '
	printf "{\"type\":\"%s\",\"kind\":\"%s\"}\n" flow range flow mine mine Range | trace-cat >in &&
	trace-filter "kind in (\"mine\", \"Range\", \"other\")" in | trace-fmt -f csv -F kind >out &&
	printf "%s\n" kind range mine Range | same out &&
	trace-stat --by "op=basename(dso)" --having "op == \"absent.so\"" "$SCRATCH/rows" >out
'

check 'a field that trace-sym would add names that stage' '
	trace-filter "sym == \"main\"" "$SCRATCH/rows" >out 2>err && says err trace-sym &&
	trace-stat --by line "$SCRATCH/rows" >out 2>err && says err trace-sym &&
	trace-fmt -F sym "$SCRATCH/rows" >out 2>err && says err trace-sym
'
finish
