#!/bin/sh
# shellcheck disable=SC2016
# What a report holds. t/1501-report-page.t tests how it shows that.
. "${0%/*}/lib.sh"

ETM="--symfs $DATA/coresight/root $DATA/coresight/etm4-basic/perf.data"
SPE="--symfs $DATA/spe/root $DATA/spe/cpu-context/perf.data"
FIRMWARE="--raw=none --unit itm --image $DATA/firmware/fw.elf"
STACK_PARTS='functions flame inverted calls'

# agrees OPTION...: makes page.html, and prints its parts once their numbers prove to be the recipes'.
agrees() {
	armtrace report -o page.html "$@" && test "$(wc -c <page.html)" -le 10000000 && report-check page.html
}

# member EXPRESSION: prints it, with `page` for the data of page.html.
member() {
	sed -n 's|^<script id="data"[^>]*>\(.*\)</script>$|\1|p' page.html |
		/usr/bin/python3 -c "import json, sys; page = json.load(sys.stdin); print($1)"
}

check 'its numbers are those of the recipes, for instruction trace' '
	agrees $ETM | is $STACK_PARTS tracedCode &&
	agrees --weight cycles --symfs "$DATA/coresight/root" "$DATA/coresight/cycle-accurate/perf.data" |
		is $STACK_PARTS tracedCode
'

check 'and for samples' '
	agrees $SPE | is sampledCode spe && agrees --weight latency $SPE | is sampledCode spe &&
	member "[key for key in page[\"spe\"] if key != \"lines\"][2:], len(page[\"spe\"][\"lines\"])" | tr -d "[],\047" |
		is top summary mem tlb branches sharing histogram sources latency 1
'

check 'and for firmware' '
	agrees $FIRMWARE --clock 72MHz "$DATA/firmware/swo.bin" |
		is sampledCode interrupts pcSamples pcAddresses console events
'

check 'and for random calls, tail calls and recursion' '
	for seed in 1 2; do
		random-calls $seed 1500 >rows && mkcapture <script && trace-cat rows >flow &&
		agrees --symfs root flow | is $STACK_PARTS tracedCode interrupts events || exit
	done
'

check 'and when it is narrowed' '
	agrees $ETM >/dev/null && whole=$(member "page[\"functions\"][\"total\"]") &&
	for narrowing in "--in quicksort" "--where insns>3"; do
		agrees $narrowing $ETM | is $STACK_PARTS tracedCode &&
		test "$(member "page[\"functions\"][\"total\"]")" -lt "$whole" || exit
	done &&
	agrees --in bump_shared $SPE | is sampledCode spe && member "page[\"spe\"][\"count\"]" | is 500 &&
	agrees --time 309766.460,309766.461 --where "sym != \"classify\"" $SPE | is sampledCode spe
'

check 'of many stacks and calls it keeps the largest, with their true numbers' '
	random-calls 3 500000 >rows && mkcapture <script && trace-cat rows >flow &&
	agrees --symfs root flow | is functions flame:cut inverted:cut calls:cut tracedCode interrupts events
'

check 'of code that is too long for a page it keeps what ran' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: nop 2; b .far; nop 400000; .far: nop 3; cbz .near; nop 2; .near: nop; brk
		trace
		start main; atoms EE; exception irq .near+4
	EOF
	agrees --symfs root perf.data | is $STACK_PARTS tracedCode:cut &&
	member "len(page[\"tracedCode\"][\"listings\"][0][\"text\"])" | is 11
'

check 'a long console and many events are thinned out, and the counts stay true' '
	mkfirmware && for _ in $(seq 14); do cat swo.bin swo.bin >twice && mv twice swo.bin; done &&
	agrees $FIRMWARE swo.bin | is sampledCode interrupts pcSamples pcAddresses console:cut events:cut
'

check 'it tells what was recorded, how much decoded, and what went wrong' '
	armtrace report -o page.html --symfs "$DATA/coresight/root" "$DATA/coresight/ete-truncated/perf.data" &&
	armtrace info -f json --symfs "$DATA/coresight/root" "$DATA/coresight/ete-truncated/perf.data" >info &&
	member "page[\"account\"][\"decoded\"], page[\"protocols\"], page[\"findings\"][\"rows\"][0][\"code\"]" >got &&
	/usr/bin/python3 -c "import json; info = json.load(open(\"info\"))
print(sum(s[\"decoded\"] for s in info[\"sources\"]), [\"ete\"], info[\"findings\"][0][\"code\"])" | same got
'

check '--no-source leaves out source text and disassembly, and keeps the counts' '
	armtrace report -o page.html $SPE && says page.html "p = p->next;" "ldr x2, [x2]" &&
	agrees --no-source $SPE | is sampledCode spe && ! grep -qF -e "p->next" -e "ldr x2" page.html
'

check 'the same input gives the same page, by any way' '
	armtrace report -o page.html $ETM && armtrace report -j 3 $ETM | cmp - page.html &&
	armtrace report -n $ETM | sh | cmp - page.html
'

check 'nothing to report is a failure that says why, and leaves an earlier page' '
	echo earlier >page.html &&
	exits 1 armtrace report -o page.html --in quiksort $ETM 2>err && says err "nearest" quicksort &&
	exits 1 armtrace report -o page.html --tid 7 $SPE 2>err && says err tid &&
	exits 1 armtrace report -o page.html "$DATA/coresight/etm4-basic/perf.data" 2>err && says err /usr/bin/demo &&
	cs-split "$DATA/coresight/etm4-basic/perf.data" | cs-idmap | cs-decode --count --symfs "$DATA/coresight/root" |
		exits 1 trace-report -o page.html 2>err && says err --count &&
	same page.html <<-EOF
		earlier
	EOF
'

check 'a stream that is cut short gives a page that says so' '
	spe-decode $SPE >whole && head -c -1 whole | exits 1 trace-report >page.html &&
	member "page[\"failure\"]" | grep -q "cut short" && member "page[\"spe\"][\"count\"]" | is 4500
'

check 'it replaces no capture' '
	cp "$DATA/spe/cpu-context/perf.data" . && spe-decode perf.data | exits 2 trace-report -o perf.data &&
	cmp perf.data "$DATA/spe/cpu-context/perf.data"
'
finish
