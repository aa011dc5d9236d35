#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

decode() {
	cs-split "$DATA/coresight/$1/perf.data" | cs-idmap | cs-decode --symfs "$DATA/coresight/root" 2>/dev/null
}

total() {
	trace-stat --only -t "$1" --agg "sum($2)" | trace-fmt -f csv | tail -n 1
}

folded_total() {
	awk '{ n += $NF } END { print n }' "$@"
}

# long_trace ATOMS
long_trace() {
	mkcapture <<-EOF && cs-split perf.data | cs-idmap | cs-decode --symfs root >flow
		image /bin/app 0x400000
		ping: nop; b pong
		pong: b ping
		trace
		start ping; atoms E$1
	EOF
}

for name in etm4-percpu ete-trbe kcore switch-tid pie-fork-exec exec-reuse header-v0 etm4-a32 ptm etm3; do
	check "$name: no stack is lost, the counts add up and the timeline balances" '
		decode $name >flow && total flow insns <flow >insns &&
		cs-calls -f folded flow 2>err | folded_total | same insns && same err </dev/null &&
		cs-calls flow | total call self_insns | same insns &&
		cs-calls -f timeline flow | slices | wc -l >slices &&
		cs-calls flow | total call 1 | same slices
	'
done

check 'records and tables give the same calls' '
	decode ete-truncated >flow &&
	cs-calls flow | trace-fmt -f jsonl >tables && says tables "\"until\":\"gap\"" &&
	trace-cat --records flow | cs-calls | trace-fmt -f jsonl | same tables
'

check 'partial results merge to the stacks and the restarts of one run' '
	decode ete-truncated >a && decode etm4-percpu >b &&
	cs-calls -f folded a b a >whole 2>whole.err && says whole.err restarted &&
	for part in a b a; do cs-calls --partial $part; done | cs-calls --merge >out 2>err &&
	same out <whole && same err <whole.err &&
	exits 1 cs-calls --merge a 2>err && says err --partial
'

check 'the wrong kind of input names what to do' '
	cs-split "$DATA/coresight/etm4-basic/perf.data" | exits 1 cs-calls >/dev/null 2>err &&
	says err "cs-idmap | cs-decode" &&
	echo "{\"type\":\"spe\"}" | trace-cat | exits 1 cs-calls -f folded 2>err && says err SPE &&
	exits 2 cs-calls --max-depth 0 && exits 2 cs-calls -f timeline --partial
'

check 'the output of cs-insn, which keeps some flow rows, or of cs-calls is refused' '
	decode ete-truncated >flow && cs-insn flow >insns && cs-calls flow >calls 2>/dev/null &&
	for options in "-f calls" "-f folded" "-f timeline" --partial; do
		exits 1 cs-calls $options insns 2>err >out && says err "leave out cs-insn" &&
		exits 1 cs-calls $options calls 2>err >out && says err "leave out cs-calls" || exit
	done
'

check 'a missing binary is a warning, and a failure with --strict' '
	long_trace 3 && rm root/bin/app &&
	for format in calls folded timeline; do
		cs-calls -f $format flow >out 2>err && says err image-missing &&
		exits 1 cs-calls --strict -f $format flow >out 2>err && says err image-missing || exit
	done
'

check 'a full disk is a failure' '
	decode etm4-basic >flow &&
	exits 1 cs-calls -f folded flow >/dev/full 2>err && says err "No space" &&
	exits 1 cs-calls -f timeline flow >/dev/full
'

check 'a long trace spills under TMPDIR, leaves nothing there, and says if it cannot' '
	long_trace 1000000 && mkdir tmp &&
	TMPDIR=tmp cs-calls -f folded --root none flow >out && rmdir tmp &&
	printf "ping 1000000\npong 500000\n" | same out &&
	exits 1 env TMPDIR=tmp cs-calls -f folded flow >/dev/null 2>err && says err tmp
'

cat >"$SCRATCH/program.c" <<'EOF'
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#define KEEP __attribute__((noipa))
static jmp_buf out;
volatile int sink;
KEEP void leaf(void) { sink++; }
KEEP void tail(void) { sink++; leaf(); }
KEEP void dive(int n) { if (n) dive(n - 1); else if (sink) longjmp(out, 1); sink++; }
KEEP void handler(int n) { leaf(); sink += n; }
KEEP void after(void) { sink++; }
static inline __attribute__((always_inline)) void folded_in(void) { leaf(); sink++; }
int main(void)
{
	tail();
	if (!setjmp(out))
		dive(2);
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	sink += atoi("1") + rand();
	folded_in();
	after();
	return 0;
}
EOF

check_with 'aarch64-linux-gnu-gcc qemu-aarch64' 'a real program: PLT stubs, tail calls, longjmp, signals, inlines' '
	aarch64-linux-gnu-gcc -O2 -g "$SCRATCH/program.c" -o program && trace-run ./program &&
	cs-split perf.data | cs-idmap | cs-decode --symfs root >flow &&
	cs-calls -f folded flow >all 2>err && same err </dev/null &&
	sed -n "s/.*;main;\(.*\) [0-9]*$/\1/p" all >out &&
	for stack in tail leaf "dive;dive;dive" rand@plt rand after; do grep -qxF "$stack" out || exit; done &&
	grep -q "^\(raise\|gsignal\);.*handler;leaf$" out &&
	! grep -e "tail;" -e "@plt;" -e ";after" -e folded_in out &&
	cs-calls -f folded --inlines flow >all && says all ";main;folded_in;leaf "
'

FLAMEGRAPH=$(find /usr/share/perl5/Devel/NYTProf /usr/lib/*/perl5 -name flamegraph.pl 2>/dev/null | head -n 1)
if [ -n "$FLAMEGRAPH" ]; then
	check 'flamegraph.pl takes every line' '
		decode kcore >flow && cs-calls -f folded flow >folded &&
		perl "$FLAMEGRAPH" --countname insns folded 2>err | tr -d , >svg && same err </dev/null &&
		says svg "<title>all ($(total flow insns <flow) insns"
	'
else
	skip 'flamegraph.pl takes every line' 'no flamegraph.pl'
fi

check 'flow without instructions gives no stacks, and says so' '
	echo "{\"type\":\"flow\",\"kind\":\"stimulus\"}" | trace-cat >rows &&
	exits 1 cs-calls -f folded rows 2>err && says err "no instructions" && cs-calls --partial rows >part
'
finish
