#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

CS=$DATA/coresight
SPE=$DATA/spe

# asks EXPRESSION: prints a Python expression over `d`, for each line of JSON on standard input.
asks() {
	/usr/bin/python3 -c 'import json, sys
for d in map(json.loads, sys.stdin):
    print(eval(f"({sys.argv[1]})"))' "$1"
}

check 'a clean CoreSight capture: all on one screen, and nothing to advise' '
	trace-info --symfs "$CS/root" "$CS/etm4-percpu/perf.data" >out 2>err && same err </dev/null &&
	says out "perf.data, CoreSight" "etm4; CPUs 0-3" timestamp before-sync unclaimed "1 needed, 1 found" &&
	grep -Eq "^time +[0-9.]+ to " out && ! grep -E "^(stop|loss|skew|record) " out && test "$(wc -l <out)" -le 24
'

check 'a clean SPE capture' '
	trace-info --symfs "$SPE/root" "$SPE/cpu-context/perf.data" >out 2>err && same err </dev/null &&
	says out "perf.data, SPE" neoverse-n1 "ts_enable, pa_enable, jitter, period 4096" "$SPE/root/usr/bin/story" &&
	! grep -E "^(stop|loss|skew|record) " out && grep -q "^in all .* 4500$" out
'

for case in coresight/etm4-percpu coresight/ete-truncated coresight/snapshot spe/cpu-context; do
	check "the bytes of each source add up: $case" '
		trace-info --json --symfs "$DATA/${case%/*}/root" "$DATA/$case/perf.data" | asks "{s[\"bytes\"] ==
			sum(s[k] for k in \"decoded unsynced skipped padding unclaimed\".split()) for s in d[\"sources\"]}" >got &&
		echo "{True}" | same got
	'
done

check 'the JSON form has the span, the binaries and the findings' '
	mkcapture <<-EOF &&
		cpu 0-1 spe
		command perf record -e arm_spe// ./app
		image /bin/app 0x400000
		main: ret
		spe 1 flags=truncated; sample main tid=100 ts=70
		spe 0 flags=collision; sample main tid=100 ts=20
	EOF
	trace-info --json --symfs root perf.data | asks "d[\"path\"], d[\"capture\"][\"trace\"], d[\"first_time\"],
		d[\"last_time\"], [(b[\"dso\"], b[\"state\"], b[\"rows\"]) for b in d[\"binaries\"]], d[\"findings\"][0][\"code\"],
		d[\"findings\"][0][\"count\"], d[\"findings\"][0][\"offset\"] > 0, d[\"advised_command\"][:2]" | tr -d "[]()\047" >got &&
	echo "perf.data, spe, 20, 70, /bin/app, found, 2, spe-buffer-full, 1, True, perf, record" | same got
'

check 'a path, standard input, a pipe, a FIFO and zstd give the same report' '
	for file in "$SPE/cpu-context/perf.data" "$CS/etm4-percpu/perf.data"; do
		trace-info --symfs "$CS/root" "$file" | sed 1d >wanted &&
		trace-info --symfs "$CS/root" <"$file" | sed 1d | same wanted &&
		zstd -c "$file" | trace-info --symfs "$CS/root" | sed 1d | same wanted &&
		cat "$file" | trace-info --symfs "$CS/root" /dev/stdin | sed 1d | same wanted || exit
	done
'

check 'an archive gives each capture in turn, of both kinds' '
	cp "$CS/etm4-basic/perf.data" a.data && cp "$SPE/cpu-context/perf.data" b.data && cp a.data c.data &&
	tar -cz a.data b.data c.data -C "$CS/root" usr | trace-info --json >out &&
	asks "d[\"capture\"][\"name\"] + \" \" + d[\"capture\"][\"trace\"]" <out | sort >got &&
	printf "a.data coresight\nb.data spe\nc.data coresight\n" | same got && says out carried
'

check '--kind names the kind, or says what the file is' '
	trace-info --kind "$SPE/cpu-context/perf.data" "$CS/pipe/perf.data" >got && printf "spe\ncoresight\n" | same got &&
	exits 1 trace-info --kind "$SPE/root/usr/bin/story" >got 2>err && says err ELF && same got </dev/null
'

check 'missing code is a failure that names the file' '
	exits 1 trace-info "$CS/etm4-basic/perf.data" >out 2>err && says out image-missing "1 needed, 0 found" /usr/bin/ &&
	says err "nothing was decoded"
'

check 'a stop is in the report and in the status' '
	exits 1 trace-info "$CS/fail-version/perf.data" "$SPE/root/usr/bin/story" no-such-file >out 2>err;
	says out not-a-capture && says err no-such-file &&
	echo "capture info-type=1; trace; start 0x1000" | mkcapture && exits 1 trace-info perf.data >out 2>err &&
	test "$(grep -c "^stop .*other-trace" out)" = 1 && says out "Intel PT"
'

check 'a loss fails only under --strict' '
	trace-info --symfs "$CS/root" "$CS/ete-truncated/perf.data" >out && grep -q "^loss .*buffer-full, count" out &&
	exits 1 trace-info --strict --symfs "$CS/root" "$CS/ete-truncated/perf.data" >out
'

check 'bare buffers take their options' '
	trace-info --raw --spe "$SPE/raw/spe.raw" >out && grep -q " 1244$" out &&
	printf "image /fw.elf 0x400000\nmain: nop; b main\ntrace\nstart main; atoms E40\n" | mkcapture format=bare &&
	trace-info --json --raw=frames --unit etm4 --image root/fw.elf perf.data | asks "d[\"sources\"][0][\"insns\"]" >got &&
	echo 80 | same got
'

check 'an option that a stage refuses is bad usage' '
	exits 2 trace-info --core z80 "$SPE/cpu-context/perf.data" >out 2>err && says err z80 && same out </dev/null
'

check 'it needs no other tool' '
	set -- --symfs "$DATA/coresight/root" "$SPE/cpu-context/perf.data" "$DATA/coresight/etm4-basic/perf.data" &&
	trace-info "$@" >out && says out "perf.data, SPE" "perf.data, CoreSight" &&
	cp "$BUILD/bin/trace-info" . && env PATH=/nowhere ./trace-info "$@" | same out
'

check 'a cut capture fails, whatever it is called and wherever it stands' '
	for name in cut.data other-trace.data; do
		head -c 20000 "$DATA/coresight/etm4-percpu/perf.data" >$name &&
		exits 1 trace-info --json --symfs "$DATA/coresight/root" $name "$DATA/coresight/etm4-basic/perf.data" >out 2>err &&
		says err "$name: unfinished" && [ "$(grep -c "\"error\":" out)" -eq 1 ] &&
		head -n 1 out | grep -q "\"error\":\"$name: unfinished" || exit
	done
'

check '256 CPUs fit a screen, and the one that lost most is on it' '
	{ echo "cpu 0-255 spe"; seq -f "spe %g; sample 4 tid=100 ts=1" 0 255; echo "spe 201; bytes ffff"; } | mkcapture &&
	trace-info perf.data >out && test "$(wc -l <out)" -le 24 && says out "CPUs 0-255" "248 more" &&
	grep -Eq "^ +201 " out && test "$(trace-info --all perf.data | grep -c " spe ")" -ge 256
'

check 'names from a capture cannot steer the terminal or break a line' '
	mkcapture <<-"EOF" &&
		cpu 0 spe
		command perf record -e arm_spe// -- $'"'"'\x1b[2J\nstop'"'"'
		map $'"'"'/bin/\x1b]0\nstop'"'"' 0x1000 0x1000
		spe flags=truncated; sample 0x1000 tid=100 ts=1
	EOF
	trace-info perf.data >out && says out "\x1b[2J" "/bin/\x1b" && ! grep "^stop" out && ! grep "$(printf "\033")" out &&
	trace-info --json perf.data | asks "len(d[\"binaries\"][0][\"dso\"])" >got && echo 13 | same got
'

check 'a full disk is a failure' 'exits 1 trace-info "$SPE/cpu-context/perf.data" >/dev/full 2>err && says err "No space"'
finish
