#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

flow() {
	cs-split perf.data | cs-idmap | cs-decode --symfs root 2>/dev/null
}

check 'a switch is found from the flow alone, whether it ends in br or in ret' '
	for branch in br ret; do
		mkcapture <<-EOF &&
			image /bin/app 0x400000
			main: bl loop; brk
			loop: bl swap; .a: nop; b loop
			swap: nop; $branch
			body: bl swap; .b: nop 2; b body
			trace
			start main; atoms EEE; addr body; atoms EE; addr .a; atoms EEE; addr .b
			atoms EEE; addr .a; atoms E
		EOF
		flow | cs-calls -f folded --root none >out 2>err && same err </dev/null &&
		same out <<-EOF || exit
			body 5
			body;swap 4
			main 1
			main;loop 6
			main;loop;swap 4
		EOF
	done
'

# Two fibers wait in `helper`, and one of them is resumed. TRACE is what it does next.
one_of_two() {
	mkcapture <<-EOF
		image /bin/app 0x400000
		main: bl swap; .m: b main
		swap: word 0x9100005f; ret
		left: bl helper; .l: brk
		right: bl helper; .r: brk
		helper: bl swap; .h: nop 9; cbz .out; bl swap; .again: nop; .out: ret
		trace
		start main; atoms EE; addr left; atoms EEE; addr .m; atoms EEE; addr right; atoms EEE; addr .m
		atoms EEE; addr .h; $1
	EOF
}

check 'callers that the trace never reveals are unknown, and a finding counts that' '
	one_of_two "atoms E" &&
	flow | cs-calls -f folded --root none >out 2>err &&
	says out "[unknown];helper 10" && says err unknown-callers
'

check 'a return that comes only after another switch reveals them' '
	one_of_two "atoms NEE; addr .m; atoms EEE; addr .again; atoms E; addr .r; exception irq .r+4" &&
	flow | cs-calls -f folded --root none >out 2>err && same err </dev/null &&
	says out "right;helper 14" "left;helper 1"
'

check 'stacks that were parked before a gap are not trusted after it' '
	one_of_two "atoms EE; addr .l; overflow; start main; atoms EE; addr .h; atoms E" &&
	flow | cs-calls -f folded --root none >out 2>err &&
	grep -x "helper 10" out && says err "after stack-switch"
'

check 'a call that a signal handler injects returns to what it interrupted' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl work; .a: b main
		work: nop 2; ret
		handler: ret
		sigreturn: svc; .after: nop
		preempt: nop 4; br
		trace
		start main; atoms E; exception irq work+4
		on; addr handler; atoms E; addr sigreturn; exception svc .after
		on; addr preempt; atoms E; addr work+4; atoms E; addr .a; atoms E
	EOF
	flow | cs-calls -f folded --root none >out 2>err && same err </dev/null &&
	says out "main 2" "main;work 3" "main;work;preempt 5"
'

check 'random fibers on several threads never get a wrong stack, and mostly the whole one' '
	for shape in "1 3000 2 1" "2 3000 5 3" "3 3000 20 1" "4 3000 100 2"; do
		random-fibers $shape >rows && mkcapture <script &&
		cs-calls -f folded --root none rows | random-fibers --judge >known && test "$(cat known)" -gt 70 &&
		cs-calls -f timeline rows | slices >/dev/null || exit
	done
'

check 'a note says when fibers with equal stacks could not be told apart' '
	random-fibers 1 1000 20 1 >rows && mkcapture <script &&
	cs-calls rows | trace-fmt -f csv -t finding -F code,severity >out && says out fibers-alike,note
'

check 'many switches spill their plan, and give the same stacks' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl swap; .a: b main
		swap: word 0x9100005f; ret
		body: bl swap; .b: b body
		trace
		start main; atoms EE; addr body; atoms EE; addr .a
		$(yes "atoms EEE; addr .b; atoms EEE; addr .a" | head -n 40000)
	EOF
	flow | cs-calls -f folded --root none >out 2>err && same err </dev/null &&
	same out <<-EOF
		body 80001
		body;swap 80002
		main 80001
		main;swap 80002
	EOF
'
finish
