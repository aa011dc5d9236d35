#!/bin/sh
# shellcheck disable=SC2016
# What `go tool pprof` makes of a profile must be what armtrace's own tables say.
. "${0%/*}/lib.sh"

CS=$DATA/coresight
SAMPLES="--symfs $DATA/spe/root $DATA/spe/cpu-context/perf.data"

pprof() {
	go tool pprof -nodefraction=0 -nodecount=100000 "$@" 2>pprof.err && ! grep -v "as range" pprof.err >&2
}

# sums: adds up lines of "KEY NUMBER", and sorts those that are not 0.
sums() {
	awk '{ n = $NF; $NF = ""; sum[$0] += n } END { for (key in sum) if (sum[key]) print key sum[key] }' | sort
}

# by_function flat|cum OPTION...: that column of the profile ./p.
by_function() {
	column=$1
	shift
	pprof -top -noinlines "$@" p >top &&
		awk -v column="$column" 'NF == 6 && /%/ { print $6, (column == "flat" ? $1 : $4) + 0 }' top | sums
}

by_line() {
	pprof -top -lines p >top &&
		awk '/%/ && $7 ~ /:[0-9]+$/ { sub(".*/", "", $7); print $7, $1 + 0 }' top | sums
}

# table KEY COLUMN OPTION...: the same from `armtrace top`, but for rows without that key.
table() {
	key=$1 column=$2
	shift 2
	armtrace top -f tsv -c 100000 --by "$key" "$@" >table &&
		awk -F '\t' -v column="$column" '
			NR == 1 { for (i = 1; i <= NF; i++) if ($i == column) at = i }
			NR > 1 && $1 != "" { print $1, $at }' table | sums | grep .
}

# agrees OPTION...: the profile of these stacks has the tables' costs.
agrees() {
	armtrace stacks -f pprof -o p "$@" &&
		table sym insns "$@" >want && by_function flat | same want &&
		table line insns "$@" >want && by_line | same want &&
		table sym total --children "$@" >want && by_function cum | same want
}

for case in etm4-percpu pie-fork-exec etm4-a32 vmlinux; do
	check_with go "own cost, total cost and lines are those of top: $case" '
		agrees --symfs "$CS/root" "$CS/$case/perf.data"
	'
done

check_with go 'so they are when narrowed, and for several captures' '
	set -- --symfs "$CS/root" "$CS/etm4-percpu/perf.data" &&
	agrees --in quicksort "$@" && agrees --where "cpu == 1" "$@" &&
	agrees "$@" "$CS/etm4-basic/perf.data" && pprof -tags p >tags && says tags "capture: Total" etm4-basic
'

check_with go 'cycles and time add up to those of top, and --weight says which is shown first' '
	set -- --symfs "$CS/root" --trust-time "$CS/cycle-accurate/perf.data" &&
	armtrace stacks -f pprof -o p "$@" && pprof -raw p >raw && says raw "insns/count[dflt] cycles/count time/nanoseconds" &&
	table sym time --weight time "$@" >want && by_function flat -sample_index=time -unit=ns | same want &&
	armtrace stacks -f pprof -o p --weight cycles "$@" &&
	table sym cycles --weight cycles "$@" >want && by_function flat | same want
'

check_with go 'a weight that the capture lacks is left out, and a failure if it is asked for' '
	set -- -f pprof -o p --symfs "$CS/root" "$CS/etm4-basic/perf.data" &&
	armtrace stacks "$@" && pprof -raw p >raw && says raw insns/count && ! grep -q cycles raw &&
	exits 1 armtrace stacks --weight cycles "$@" 2>err && says err "no cycle counts"
'

# below FILE:LINE: what the calls on that line cost in the profile ./p.
below() {
	pprof -top -lines p | awk -v line="/$1\$" '$7 ~ line { print $4 - $1 }'
}

check_with 'go aarch64-linux-gnu-gcc qemu-aarch64' 'a caller is at its call, even after a tail call or an unseen one' '
	cat >t.c <<-EOF &&
		volatile int sink;
		__attribute__((noipa)) void one(void) { sink++; }
		__attribute__((noipa)) void two(void) { sink += sink * 3; }
		__attribute__((noipa)) void hop(void) { two(); }
		void _start(void)
		{
			one();
			hop();
			__asm__ volatile("mov x0, 0; mov x8, 93; svc 0");
		}
	EOF
	aarch64-linux-gnu-gcc -O2 -g -static -nostdlib t.c -o exe && trace-run ./exe &&
	cs-split perf.data | cs-idmap | cs-decode --symfs root >whole &&
	trace-fmt -f jsonl whole | awk "!/\"range\"/ || seen++" | trace-cat >late &&
	table sym insns whole >costs && one=$(sed -n "s/^one //p" costs) &&
	rest=$(awk "/^(hop|two) / { n += \$2 } END { print n }" costs) &&
	for flow in whole late; do
		cs-calls -f pprof $flow >p && below t.c:7 | is "$one" && below t.c:8 | is "$rest" || exit
	done
'

check_with go 'inlined functions have frames, and --inlines changes nothing' '
	set -- --symfs "$CS/root" "$CS/etm4-percpu/perf.data" &&
	armtrace stacks -f pprof -o p "$@" && pprof -top p >top && says top "(inline)" &&
	awk "NF >= 6 && /%/ && !/flat|Showing/ { print \$6, \$1 }" top | sums >got &&
	armtrace stacks --inlines "$@" | sed "s/.*;//" | sums | same got &&
	pprof -top -lines p >want && armtrace stacks -f pprof -o p --inlines "$@" && pprof -top -lines p | same want
'

check_with go '--no-lines gives the folded stacks' '
	set -- --symfs "$CS/root" "$CS/pie-fork-exec/perf.data" &&
	armtrace stacks -f pprof --no-lines -o p "$@" && pprof -raw p >raw && ! grep -q "[.]c:" raw &&
	pprof -traces p | awk "
		/^---/ { if (stack) print comm stack, count; stack = \"\" }
		\$1 == \"comm:\" { comm = \$2 }
		!/:|^---/ { if (NF == 2) count = \$1; stack = \";\" \$NF stack }" | sums >got &&
	armtrace stacks "$@" | sums | same got
'

check_with go 'what is too deep counts for the last frame shown' '
	cs-split "$CS/etm4-percpu/perf.data" | cs-idmap | cs-decode --symfs "$CS/root" >flow &&
	cs-calls -f pprof -d 5 flow >p 2>err && says err depth-limit &&
	cs-calls -f folded -d 5 flow | sed "s/.*;//" | sums >want && by_function flat | same want
'

check_with go 'binaries have their build IDs, the program first, and pprof lists the source' '
	set -- --symfs "$CS/root" "$CS/pie-fork-exec/perf.data" &&
	armtrace stacks -f pprof -o p "$@" && pprof -raw p | sed "1,/^Mappings/d" >mappings &&
	cut -d " " -f 3,4 mappings | sort >got && ! head -n 1 mappings | grep -q "[.]so" &&
	armtrace top -f tsv --by dso,build_id "$@" | awk "NR > 1 { print \$1, \$2 }" | sort | same got &&
	set -- --symfs "$CS/root" "$CS/etm4-percpu/perf.data" && armtrace stacks -f pprof -o p "$@" &&
	pprof -list "^gcd\$" -source_path "$CS/root" p >list && table line insns --where "sym == \"gcd\"" "$@" >want &&
	awk "\$1 ~ /^[0-9]+\$/ && \$3 ~ /^[0-9]+:/ { print \"work.c:\" \$3 + 0, \$1 }" list | sums | same want
'

check_with go 'pprof can choose a thread by its labels' '
	set -- --symfs "$CS/root" "$CS/etm4-percpu/perf.data" &&
	armtrace stacks -f pprof -o p "$@" && tid=$(table tid insns "$@" | sed -n "2s/ .*//p") &&
	table sym insns --tid "$tid" "$@" >want && by_function flat -tagfocus="tid=$tid" | same want &&
	by_function flat -tagfocus="thread=^demo $tid\$" | same want
'

check_with go 'SPE: samples and latency are those of top, by function and by line' '
	armtrace profile -f pprof -o p $SAMPLES &&
	table sym samples $SAMPLES >want && by_function flat | grep -v kernel | same want &&
	table sym latency $SAMPLES >want && by_function flat -sample_index=latency | grep -v kernel | same want &&
	table line samples $SAMPLES >want && by_line | same want &&
	says top "of $(table 1 samples $SAMPLES | cut -d " " -f 2) total"
'

check_with go 'SPE: narrowing, labels and periods' '
	armtrace profile -f pprof -o p $SAMPLES && tid=$(table tid samples --comm story $SAMPLES | sed -n "1s/ .*//p") &&
	table sym samples --tid "$tid" $SAMPLES >want && by_function flat -tagfocus="tid=$tid" | grep -v kernel | same want &&
	armtrace profile -f pprof -o p --where "op == \"load\"" --in classify $SAMPLES &&
	table sym samples --where "op == \"load\"" --in classify $SAMPLES >want && by_function flat | same want &&
	printf "{\"type\":\"spe\",\"dso\":\"/gone\",\"off\":8,\"period\":%s}\n" 100 100 7 | trace-prof -f pprof >p &&
	by_function flat | is "[gone] 3" && by_function flat -sample_index=operations | is "[gone] 207"
'

check 'each recipe takes the trace that it can, or says what to type' '
	set -- -f pprof --symfs "$CS/root" "$CS/etm4-basic/perf.data" &&
	armtrace stacks "$@" >want && gzip -t <want && armtrace profile "$@" | cmp - want &&
	exits 1 armtrace stacks -f pprof $SAMPLES 2>err && says err "try profile -f pprof" &&
	cs-split "$CS/etm4-basic/perf.data" | cs-idmap | cs-decode --symfs "$CS/root" >flow &&
	exits 1 trace-prof -f pprof flow >out 2>err && says err "cs-calls -f pprof" && test ! -s out &&
	armtrace stacks -f folded flow >want && armtrace stacks flow | same want
'

check 'options that a profile cannot honour are refused' '
	exits 2 armtrace profile -f pprof -b story $SAMPLES && exits 2 armtrace profile -f pprof --shards 2 $SAMPLES &&
	exits 2 trace-prof -f pprof --merge && exits 2 trace-prof -f pprof -o dir/ && exits 2 cs-calls -f pprof --partial &&
	exits 2 cs-calls -f folded --no-lines && exits 2 armtrace stacks --no-lines "$CS/etm4-basic/perf.data" &&
	echo "{\"type\":\"capture\"}" | exits 1 trace-prof -f pprof -o p 2>err && says err "no spe rows" && test ! -e p
'

check '-o replaces an earlier profile, but not a compressed capture' '
	armtrace profile -f pprof -o p $SAMPLES && cp p samples &&
	armtrace stacks -f pprof -o p --symfs "$CS/root" "$CS/etm4-basic/perf.data" && ! cmp -s p samples &&
	armtrace profile -f pprof -o p $SAMPLES && cmp p samples &&
	gzip <"$CS/etm4-basic/perf.data" >perf.data.gz &&
	exits 2 armtrace profile -f pprof -o perf.data.gz $SAMPLES 2>err && says err "may be a capture"
'

check_with script 'a terminal gets no profile' '
	for command in "cs-calls -f pprof /dev/null" "trace-prof -f pprof /dev/null" "armtrace profile -f pprof $SAMPLES"; do
		exits 2 script -qec "$command" /dev/null >out && says out "will not write a binary profile to a terminal" || exit
	done &&
	script -qec "armtrace profile -f pprof -o p $SAMPLES" /dev/null >out && gzip -t <p
'

check 'a profile that pprof will find large draws a note' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		down: nop; bl down
		trace
		start down; atoms $(printf "E%.0s" $(seq 5000))
	EOF
	cs-split perf.data | cs-idmap | cs-decode --symfs root >flow &&
	cs-calls -f pprof -d 5000 flow >p 2>err && says err pprof-large --no-lines && gzip -t <p &&
	cs-calls -f pprof -d 5000 --no-lines flow >p 2>err && same err </dev/null
'
finish
