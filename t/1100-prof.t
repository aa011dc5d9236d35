#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# flow [FIELDS]: a stream of the rows on standard input. Each is a kind, or a range of /bin/app
# as FIRST LAST and then n (not taken), - (no branch), out (to another binary) or the target.
# A word in braces is added to the row as JSON.
flow() {
	/usr/bin/python3 -c '
import json, sys
for line in sys.stdin:
    words = line.split()
    more = json.loads(words.pop()) if words[-1][0] == "{" else {}
    row = {"type": "flow", "kind": words[0], "cpu": 0}
    if len(words) == 3:
        first, last, how = int(words[0], 16), int(words[1], 16), words[2]
        row |= dict(kind="range", dso="/bin/app", off=first, start=first + 2**22, last=last + 2**22, end=last + 2**22 + 4)
        if how != "-":
            row |= dict(taken=int(how != "n"), branch="conditional" if how == "n" else "jump")
        if how not in "n-":
            row |= dict(target=1, target_off=None if how == "out" else int(how, 16))
    print(json.dumps(row | more))' | trace-cat
}

# counts FILE: the lines of an AutoFDO or LLVM profile that have counts, on one line.
counts() {
	grep '^[0-9a-f].*:' "$1" | xargs
}

decoded() {
	cs-split "$DATA/coresight/$1"/perf.data* | cs-idmap | cs-decode --symfs "$DATA/coresight/root"
}

two_binaries() {
	flow <<-"EOF"
	1000 1004 out
	2000 2008 out {"dso":"/lib/libc.so","build_id":"abcdef0123456789"}
	1008 1008 1000
	EOF
}

small_capture() {
	mkcapture <<-EOF &&
		image /bin/app 0x400100
		main: nop; cbz .skip; bl work
		.skip: b main
		work: ret
		trace
		start main; atoms N E E; addr main+12; atoms E E E
	EOF
	cs-split perf.data | cs-idmap | cs-decode --symfs root
}

check 'ranges end at their last instruction, and join across branches not taken' '
	flow >in <<-"EOF" &&
	100 104 n
	108 108 -
	10c 110 100
	100 104 10c
	10c 110 100
	EOF
	trace-prof -f autofdo in >out &&
	same out <<-"EOF" &&
	3
	100-104:1
	100-110:1
	10c-110:1
	0
	2
	104->10c:1
	110->100:2
	// /bin/app
	EOF
	trace-prof -f autofdo --unjoined in >out &&
	test "$(counts out)" = "100-104:2 108-108:1 10c-110:2 104->10c:1 110->100:2"
'

check 'nothing is joined across a gap, an exception, a pause or a fragment' '
	for between in gap exception trace-on q "" ; do
		printf "%s\n" "100 104 n {\"fragment\":1}" $between "108 108 - {\"fragment\":$((1 + !${#between}))}" | flow |
			trace-prof -f autofdo >out && test "$(counts out)" = "100-104:1 108-108:1" || exit 1
	done &&
	printf "%s\n" "100 104 n" event "108 108 -" | flow | trace-prof -f autofdo >out &&
	test "$(counts out)" = 100-108:1
'

check 'each CPU has its own ranges, however their rows interleave' '
	flow <<-"EOF" | trace-prof -f autofdo >out &&
	100 104 n
	108 10c - {"cpu":1}
	108 108 -
	EOF
	test "$(counts out)" = "100-108:1 108-10c:1"
'

check 'rows of two captures in one section are never joined' '
	flow <<-"EOF" | trace-prof -f autofdo -o ./ >list &&
	100 104 n {"capture":"a"}
	108 10c - {"capture":"b"}
	200 200 out {"capture":"a"}
	300 300 - {"capture":"b","dso":"/lib/libc.so"}
	EOF
	test "$(counts app.autofdo)" = "100-104:1 108-10c:1 200-200:1 200->0:1" &&
	flow <<-"EOF" | trace-prof --partial | trace-fmt -f csv -F kind,dso >rows &&
	200 200 out {"capture":"a"}
	300 300 - {"capture":"b","dso":"/lib/libc.so"}
	EOF
	says rows edge,/bin/app && ! grep edge,/lib/libc.so rows
'

check 'a range that is entered at many places counts each' '
	for first in 100 104 108 10c 10c; do printf "%s\n" "$first 10c n" "110 110 200"; done | flow |
		trace-prof -f autofdo >out &&
	test "$(counts out)" = "100-110:1 104-110:1 108-110:1 10c-110:2 110->200:5"
'

check 'an indirect branch keeps each of its targets' '
	printf "100 100 %s\n" 200 300 200 out | flow | trace-prof -f autofdo >out &&
	test "$(counts out)" = "100-100:4 100->200:2 100->300:1 100->0:1"
'

check 'the last instruction of T32 code may be two bytes' '
	echo "100 102 - {\"end\":4194564,\"isa\":\"t32\"}" | flow | trace-prof -f autofdo >out &&
	test "$(counts out)" = 100-102:1
'

check 'several binaries need a choice or a folder' '
	two_binaries >in &&
	exits 1 trace-prof -f autofdo in >out 2>err && test ! -s out &&
	says err prof-many /bin/app /lib/libc.so abcdef0123456789 &&
	for name in /lib/libc.so libc.so ABCDEF01; do
		trace-prof -f autofdo -b $name in >out && says out 2000-2008:1 "// build_id: 0xabcdef0123456789" || exit 1
	done &&
	trace-prof -f autofdo -o new/ in >list && cmp out new/libc.so.autofdo &&
	test "$(counts new/app.autofdo)" = "1000-1004:1 1008-1008:1 1004->0:1 1008->1000:1" &&
	printf "%s\t%s\t%s\n" new/app.autofdo /bin/app - new/libc.so.autofdo /lib/libc.so abcdef0123456789 | same list
'

check 'an empty profile is an error that lists the binaries with rows' '
	two_binaries | exits 1 trace-prof -f autofdo -b app -b other -o out 2>err && test ! -e out &&
	says err prof-empty other && grep -q "^ *2  .* /bin/app" err && grep -q "^ *1  abcdef.* /lib/libc.so" err &&
	echo gap | flow | exits 1 trace-prof -f llvm 2>err && says err prof-empty &&
	two_binaries | exits 1 trace-prof -f bolt -b app 2>err && says err prof-empty "ELF file"
'

check 'no recorded name chooses where a profile goes, or breaks its lines' '
	flow >in <<-"EOF" &&
	0 0 - {"dso":"../../escape"}
	0 0 - {"dso":"/a/.."}
	0 0 - {"dso":"/a/"}
	0 0 - {"dso":"-rf\n1$(x)\u001b"}
	0 0 - {"dso":"/a/link"}
	0 0 - {"dso":"/a/twin","build_id":"../1"}
	0 0 - {"dso":"/a/twin","build_id":"\n2"}
	0 0 - {"dso":"/b/Twin"}
	EOF
	mkdir -p a/b && echo kept >victim && ln -s ../../victim a/b/link.autofdo &&
	trace-prof -f autofdo -o a/b in >list 2>err && echo kept | same victim && test "$(wc -l <list)" = 8 &&
	find a ! -type d | sort >found &&
	printf "a/b/%s.autofdo\n" Twin@3 _. _ _rf_1__x__ escape link twin@1 twin@2 | same found &&
	test "$(cat a/b/* | grep -vc "^//")" = 32
'

check 'each format has its own address base, and notes what the binary lacks' '
	small_capture >in &&
	trace-prof -f autofdo in >out 2>err && says err prof-no-lines && says out 1100-1108:1 "1108->1110:1" &&
	trace-prof -f llvm in >out && says out 400100-400108:1 "400108->400110:1" &&
	trace-prof -f llvm --base text in >out && grep -qx 100-108:1 out &&
	trace-prof -f bolt in >out 2>err && says err prof-no-relocs &&
	same out <<-"EOF" &&
	B 400104 40010c 1 0
	B 400108 400110 1 0
	B 40010c 400100 2 0
	B 400110 40010c 1 0
	F 400100 400104 1
	F 400100 400108 1
	F 40010c 40010c 2
	F 400110 400110 1
	EOF
	exits 1 trace-prof -f lcov in 2>err && says err prof-no-lines prof-empty
'

check 'gaps are told of, and are a failure under --strict' '
	printf "%s\n" "100 104 -" gap gap | flow >in &&
	trace-prof -f autofdo in >out 2>err && says err partial-view "2 gaps" &&
	exits 1 trace-prof -f autofdo --strict -o strict in && test ! -e strict &&
	trace-prof --partial in | exits 1 trace-prof --merge -f autofdo --strict -o strict && test ! -e strict &&
	printf "%s\n" "100 104 -" q | flow | exits 1 trace-prof -f autofdo --strict
'

# recorded_with WORD...: profiles the rows of `in`, from a capture that this command made.
recorded_with() {
	printf '{"type":"capture","command":[%s]}\n' "$(printf '"%s"\n' "$@" | paste -s -d ,)" |
		trace-cat - in | trace-prof -f autofdo >out 2>err
}

check 'a recording that asked for only part of the run is told of, however it was spelled' '
	echo "100 104 -" | flow >in && set -f &&
	while read -r command; do
		recorded_with $command && says err partial-view "only part" || { echo "$command" && exit 1; }
	done <<-"EOF"
	perf record -e cs_etm/autofdo/u ./app
	perf record -ecs_etm/autofdo/u
	perf record -ae cs_etm/autofdo/u
	perf record -Secs -aecs_etm/autofdo/u
	perf record --event cs_etm/autofdo/u
	perf record --event=cs_etm/@tmc_etr0,autofdo,preset=1/u
	perf record --ev cs_etm/autofdo/u
	perf record -e cycles,cpu/event=1/,cs_etm/autofdo/u
	perf record -e {cs_etm/autofdo/u,cycles}
	perf record -e mem:0x1000/8:w,cs_etm/autofdo/u
	perf record -e cs_etm/autofdo/u -e cycles
	perf record --switch-output --mmap-p ,64M -e cs_etm/autofdo/u
	perf record -e cs_etm//u --filter f ./app
	perf record -e cs_etm//u --filter=f
	/simpleperf/perf record -f --filt f
	simpleperf record -f 10 --cpu-percent 5 --addr-filter f
	/system/bin/simpleperf record --include-filter /bin/app
	EOF
'

check 'the words of the traced program, and values that look like options, do not count' '
	echo "100 104 -" | flow >in && set -f &&
	while read -r command; do
		recorded_with $command && ! grep partial-view err || { echo "$command" && exit 1; }
	done <<-"EOF"
	perf record -e cs_etm//u -- app --filter f
	perf record -e cs_etm//u app --filter f -e cs_etm/autofdo/u
	perf record --switch-output app --filter f
	perf record -o --filter -e cs_etm//u
	perf record -o cs_etm/autofdo/u
	perf record -e cs_etm/name=autofdo,@autofdo/u
	perf record -e cpu/autofdo/,cs_etm//u
	perf record -e cs_etm/autofdo
	perf record -e
	perf stat -- app record --filter f
	simpleperf record --app com.app ./app --addr-filter f
	EOF
'

check 'SPE gives sampled addresses, and taken branches with their mispredictions' '
	mkcapture <<-EOF &&
		cpu 0 spe
		image /bin/app 0x400100
		main: ldr; cbz main; ret
		spe 0
		sample main load tid=100 ts=10
		sample main load tid=100 ts=11
		sample main+4 branch tid=100 target=main events=retired,mispred ts=12
		sample main+4 branch tid=100 target=main+8 events=retired,not-taken ts=13
		pc main+4; context 100; op branch; events retired; target main; prev-target main; ts 14
		sample main+8 branch tid=100 target=0x7000000 events=retired ts=15
	EOF
	spe-decode --symfs root perf.data >in &&
	trace-prof -f autofdo in >out &&
	test "$(counts out)" = "1100-1104:1 1100:2 1104:3 1108:1 1104->1100:2 1108->0:1" &&
	trace-prof -f bolt in >out &&
	printf "%s\n" "B 400104 400100 2 1" "B 400108 X:0 1 0" "F 400100 400104 1" | same out &&
	trace-filter "op == \"load\"" in >loads &&
	trace-prof -f llvm loads >out && test "$(counts out)" = 400100-400100:2 &&
	exits 1 trace-prof -f bolt loads 2>err && says err prof-empty branch_filter &&
	exits 1 trace-prof -f lcov in 2>err && says err "instruction trace"
'

check 'traced and sampled counts are not added together' '
	echo "100 104 -" | flow >a && echo "{\"type\":\"spe\",\"dso\":\"/bin/app\",\"off\":4}" | trace-cat >b &&
	exits 1 trace-prof -f autofdo a b 2>err && says err "both traced and sampled"
'

check 'the counts add up to the instructions traced, from tables and from records' '
	decoded etm4-percpu >in && trace-prof -f autofdo in >out &&
	trace-cat --records in | trace-prof -f autofdo | cmp - out &&
	sum=0 &&
	for range in $(grep -v ">" out | grep -- "-.*:"); do
		last=${range#*-} && sum=$((sum + ((0x${last%:*} - 0x${range%-*}) / 4 + 1) * ${range#*:}))
	done &&
	trace-stat -t flow --agg "sum(insns)" in | trace-fmt -f csv | tail -n 1 >total && echo $sum | same total
'

check 'shards merge to the unsplit profile, empty ones too' '
	decoded etm4-percpu | trace-prof -f bolt >want &&
	cs-split "$DATA"/coresight/etm4-percpu/perf.data* >chunks &&
	for k in 3 1 2; do
		trace-shard $k/3 chunks | cs-idmap | cs-decode --symfs "$DATA/coresight/root" | trace-prof --partial || exit 1
	done >parts &&
	echo "{\"type\":\"task\"}" | trace-cat | trace-prof --partial >>parts &&
	trace-prof --merge -f bolt parts | cmp - want &&
	trace-prof --merge --partial parts | trace-cat --records | trace-prof --merge -f bolt | cmp - want
'

check 'captures merge by path and build ID' '
	for id in aa aa bb; do echo "100 104 - {\"build_id\":\"$id\"}" | flow | trace-prof --partial; done |
		trace-prof --merge -f autofdo -o ./ >list &&
	test "$(counts app@1.autofdo) $(counts app@2.autofdo)" = "100-104:2 100-104:1"
'

check 'a binary that came in an archive serves the merge too' '
	small_capture | trace-prof -f llvm >want &&
	tar cf all.tar perf.data -C root bin && rm -r root &&
	cs-split all.tar | cs-idmap | cs-decode | trace-prof --partial | trace-prof --merge -f llvm | same want
'

check 'the wrong input names the stage that is missing' '
	echo "100 104 -" | flow >in &&
	exits 1 trace-prof --merge -f llvm in 2>err && says err --partial &&
	trace-prof --partial in | exits 1 trace-prof -f llvm 2>err && says err --merge &&
	echo "{\"type\":\"chunk\"}" | trace-cat | exits 1 trace-prof -f llvm 2>err && says err cs-decode &&
	echo "{\"type\":\"profile\",\"kind\":\"range\",\"dso\":\"a\",\"from\":2,\"to\":1,\"count\":1}" | trace-cat |
		exits 1 trace-prof --merge -f llvm 2>err && says err "bad dso, place or count"
'

check 'failed input and a full disk leave the old profile, and nothing else' '
	seq -f "%g0 99990 -" 900 | flow >in && mkdir to && echo old >to/p &&
	head -c -1 in | exits 1 trace-prof -f autofdo -o to/p 2>err && says err "no profile is written" &&
	(ulimit -f 4 && exits 1 trace-prof -f autofdo -o to/p in 2>err) && says err "cannot write" &&
	(ulimit -f 4 && exits 1 trace-prof -f autofdo -o to in 2>err) &&
	exits 1 trace-prof -f autofdo in >/dev/full &&
	echo old | same to/p && test "$(ls -A to)" = p
'

check 'SIGINT leaves no file' '
	echo "100 104 -" | flow >in && mkdir to && mkfifo pipe &&
	/usr/bin/python3 - <<-"EOF" &&
	import signal, subprocess
	signal.signal(signal.SIGINT, signal.SIG_DFL)
	tool = subprocess.Popen("trace-prof -f autofdo -o to/p in pipe".split())
	with open("pipe", "wb"):
	    tool.send_signal(signal.SIGINT)
	    assert tool.wait() == -signal.SIGINT
	EOF
	rmdir to
'

check '-o follows a link that it is given, writes to a pipe, heeds the umask, and keeps a mode' '
	echo "100 104 -" | flow >in && ln -s real link &&
	(umask 027 && trace-prof -f autofdo -o link in) && test -L link && test "$(stat -c %a real)" = 640 &&
	(umask 022 && trace-prof -f autofdo -o link in) && test -L link && test "$(stat -c %a real)" = 640 &&
	trace-prof -f autofdo -o /dev/stdout in | same real &&
	trace-prof -f autofdo -o - in | same real && test ! -e ./-
'

check '-o replaces no input and no capture, by any name' '
	small_capture >in && ln in hard && ln -s perf.data soft && echo code >bytes &&
	mkdir to && cp perf.data to/app.autofdo && cksum in perf.data bytes to/* >before &&
	for name in in hard perf.data soft root/bin/app; do
		exits 2 trace-prof -f autofdo -o $name in 2>err && says err "will not write to $name" || exit 1
	done &&
	exits 2 trace-prof -f autofdo -o in <hard &&
	exits 2 trace-prof -f autofdo --image bytes@0x1000 -o bytes in &&
	exits 1 trace-prof -f autofdo -o to in >list 2>err && says err "is a capture" && test ! -s list &&
	cksum in perf.data bytes to/* | same before
'

check 'a binary that can have no profile is named, and the others are written' '
	small_capture >in && echo "0 0 - {\"dso\":\"/gone\"}" | flow >more &&
	trace-prof -f llvm -o to/ in more >list 2>err && says err "no profile of /gone" "ELF file" &&
	test "$(ls to)" = app.llvm
'

check 'bad usage is status 2' '
	exits 2 trace-prof && exits 2 trace-prof -f bolt --base file && exits 2 trace-prof -f lcov --unjoined &&
	exits 2 trace-prof -f lcov --source-prefix x && exits 2 trace-prof -f llvm --source-prefix a=b
'

check 'many edges come out in order, with those that leave the binary last' '
	/usr/bin/python3 - <<-"EOF" &&
	import collections, json, random
	random.seed(1)
	edges = collections.Counter()
	with open("rows", "w") as rows:
	    for _ in range(6000):
	        off = random.choice([4, 1 << 21, 1 << 32]) + 4 * random.randrange(40)
	        to = random.choice([None, (1 << 33) - 4 * random.randrange(1, 9), 4 * random.randrange(1, 9999)])
	        edges[off, to or 1 << 64] += 1
	        print(json.dumps(dict(type="flow", kind="range", dso="/app", off=off, start=off, last=off, end=off + 4,
	                              branch="return", taken=1, target=1, target_off=to)), file=rows)
	with open("wanted", "w") as wanted:
	    for (off, to), count in sorted(edges.items()):
	        print(f"{off:x}->{to % (1 << 64):x}:{count}", file=wanted)
	EOF
	trace-cat rows | trace-prof -f autofdo | grep ">" | same wanted
'
finish
