#!/bin/sh
# shellcheck disable=SC2016
# Narrowing, weights and stored streams, in every recipe that takes them.
. "${0%/*}/lib.sh"
. "$TOP/t/capture.sh"

ROOT=$DATA/coresight/root ETM=$DATA/coresight/etm4-percpu/perf.data CYCLES=$DATA/coresight/cycle-accurate/perf.data
SPE_ROOT=$DATA/spe/root SPE=$DATA/spe/cpu-context/perf.data
MIDDLE=27727.3038

etm() {
	armtrace "$@" --symfs "$ROOT" "$ETM"
}

flow() {
	cs-split "${1-$ETM}" | cs-idmap | cs-decode --symfs "$ROOT"
}

# sum COLUMN: of CSV on standard input.
sum() {
	awk -F , -v name="$1" 'NR == 1 { while ($++at != name); next } { n += $at } END { print n }'
}

folded_sum() {
	awk '{ n += $NF } END { print n }'
}

add_stacks() {
	awk '{ n[$1] += $2 } END { for (stack in n) print stack, n[stack] }' | sort
}

check 'a window and its complement add up, and keep their callers' '
	etm stacks | sort >whole && etm stacks --time ,$MIDDLE >first && etm stacks --time $MIDDLE, >second &&
	test -s first && test -s second && cat first second | add_stacks | same whole &&
	etm top -c 99 -f csv --time $MIDDLE, | sum insns | is "$(folded_sum <second)" &&
	etm top -c 99 -f csv --time ,$MIDDLE | sum insns | is "$(folded_sum <first)"
'

check '--time does not decode the chunks before it, and loses no row by that' '
	flow | trace-filter "time >= ${MIDDLE}s" | rows flow cpu,time,start >want &&
	cs-split "$ETM" | cs-idmap | cs-decode --skip-before 27727303800000 --symfs "$ROOT" >less &&
	trace-filter "time >= ${MIDDLE}s" less | rows flow cpu,time,start | same want &&
	[ "$(rows flow start <less | wc -l)" -lt "$(flow | rows flow start | wc -l)" ] &&
	etm -n top --time $MIDDLE, >script && says script "--skip-before 27727303800000"
'

check 'every recipe counts the same instructions for one narrowing' '
	for narrowing in "--tid 1843594" "--tid 1843594,1843596 --comm demo" "--in job_sort" "--in work --time $MIDDLE," \
		"--where sym==\"gcd\"" "--where cpu==1"; do
		n=$(etm stacks $narrowing | folded_sum) && [ "$n" -gt 0 ] && [ "$n" -lt 221686 ] &&
		etm top -c 99 -f csv $narrowing | sum insns | is "$n" &&
		etm top --children -c 99 -f csv $narrowing | sum insns | is "$n" &&
		etm list -f jsonl $narrowing | rows insn pc | wc -l | is "$n" || exit
	done
'

check 'a narrowed profile is that of the rows that a filter keeps, also as jobs' '
	flow | trace-filter "tid == 1843594" | trace-prof -f bolt --symfs "$ROOT" >want &&
	etm profile -f bolt --tid 1843594 | same want && etm profile -f bolt --tid 1843594 --shards 9 | same want &&
	exits 2 etm top --in work --shards 2
'

check 'a narrowed timeline lies within its window' '
	etm timeline --time $MIDDLE,27727.30381 >timeline && python3 - <<-EOF
		import json
		events = [e for e in json.load(open("timeline"))["traceEvents"] if e["ph"] in "BE"]
		times = [e["ts"] for e in events]
		assert "work" in [e.get("name") for e in events] and 0 < max(times) - min(times) < 60, times
	EOF
'

check 'cycles add up to those of the capture, and are the clock where there is no other' '
	flow "$CYCLES" >flow && n=$(rows flow cycles <flow | folded_sum) && [ "$n" -gt 0 ] &&
	armtrace stacks --weight cycles --symfs "$ROOT" "$CYCLES" | folded_sum | is "$n" &&
	armtrace top -c 99 -f csv --weight cycles --symfs "$ROOT" "$CYCLES" | sum cycles | is "$n" &&
	trace-fmt -f jsonl flow | sed -E "s/,\"(time|ts)\":\"[0-9]+\"//g" | cs-calls | trace-filter "depth == 0" >calls &&
	rows call clock <calls | sort -u | is cycles && rows call duration <calls | folded_sum | is "$n"
'

check 'time is shared out between timestamps' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: nop 2; b work
		work: b main
		trace
		start main; ts 1000; atoms EE; ts 1400; atoms EE; ts 1440; atoms E
	EOF
	armtrace stacks --weight time --symfs root perf.data | is "app;main" 330 "app;work" 110
'

check 'samples are narrowed, and weighed by latency' '
	spe-decode --symfs "$SPE_ROOT" "$SPE" | trace-sym 2>/dev/null >samples &&
	n=$(trace-filter "tid == 174472 && sym == \"bump_shared\" && op == \"load\"" samples | rows spe pc | wc -l) &&
	armtrace top -f csv --tid 174472 --in bump_shared --where "op == \"load\"" --symfs "$SPE_ROOT" "$SPE" | sum samples | is "$n" &&
	armtrace top -c 1 -f csv --weight latency --symfs "$SPE_ROOT" "$SPE" | cut -d , -f 1,3 >out &&
	trace-stat --by sym --agg "latency=sum(lat_total)" --top 1 samples | trace-fmt -f csv -t stat | same out
'

check 'what leaves nothing says why' '
	exits 1 etm top --time 1,2 2>err && says err "have time from 27727." &&
	exits 1 etm top --time 99999, 2>err && says err "the trace ends by 27727." &&
	exits 1 etm stacks --tid 5 2>err && says err "tid == 5" 1843594 &&
	exits 1 etm stacks --weight cycles 2>err && says err "no cycle counts" &&
	for options in "--time ,1" "--weight time"; do
		exits 1 armtrace top $options --symfs "$ROOT" "$DATA/coresight/etm4-basic/perf.data" 2>err >out &&
		says err timestamps || exit
	done &&
	for options in "--time 2,1" "--time 5" "--time 1e3," "--tid x" "--tid 1,,2" "--weight latency" "--where ("; do
		exits 2 etm top $options || exit
	done
'

check 'a stored stream does for a capture: as a file, compressed, from a pipe, or as JSON Lines' '
	flow >flow && zstd -q flow && trace-fmt -f jsonl flow >flow.jsonl && cs-split "$ETM" >chunks &&
	for recipe in "top --by sym,tid" stacks "last -c 2" "slowest gcd" "annotate gcd" cover; do
		etm $recipe >want && test -s want &&
		for stored in flow flow.zst flow.jsonl chunks; do
			armtrace $recipe --symfs "$ROOT" $stored | same want || exit
		done &&
		zstd -dc flow.zst | armtrace $recipe --symfs "$ROOT" | same want &&
		armtrace $recipe --symfs "$ROOT" <flow | same want || exit
	done &&
	armtrace diverge --symfs "$ROOT" flow "$ETM" >out && says out "do not part" &&
	spe-decode "$SPE" >samples && armtrace mem --symfs "$SPE_ROOT" "$SPE" >want &&
	armtrace mem --symfs "$SPE_ROOT" samples | same want &&
	exits 1 armtrace stacks samples 2>err && says err "needs coresight" &&
	cs-calls flow >calls && exits 1 armtrace top calls 2>err && says err "a stream of call rows"
'

check 'diff has the cost of each function in both, and weighs samples by their period' '
	OTHER=$DATA/coresight/etm4-basic/perf.data &&
	armtrace diff -c 99 -f csv --symfs "$ROOT" "$OTHER" "$ETM" >out && sum new <out | is 221686 &&
	armtrace top -c 99 -f csv --symfs "$ROOT" "$OTHER" | sum insns | is "$(sum old <out)" &&
	for period in 1024 4096; do
		mkcapture -o $period period=$period <<-EOF || exit
			cpu 0 spe; image /bin/app 0x400000; main: ldr; ret
			spe 0; sample main load ts=1
		EOF
	done &&
	armtrace diff -f csv --symfs root 1024 4096 | is sym,old,new,delta,change main,1024,4096,3072,300.0
'
finish
