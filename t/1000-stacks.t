#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

flow() {
	cs-split perf.data | cs-idmap | cs-decode --symfs root 2>/dev/null
}

# folds [OPTION...]: the stacks equal standard input, and nothing is said.
folds() {
	flow </dev/null | cs-calls -f folded "$@" >out 2>err && same out && same err </dev/null
}

check 'each instruction counts for the stack that it ran under' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: nop 2; bl work; .a: bl leaf; .b: svc
		work: nop; bl leaf; .c: ret
		leaf: nop 3; ret
		trace
		start main; atoms EEE; addr .c; atoms E; addr .a; atoms EE; addr .b; exception svc .b+4
	EOF
	folds <<-EOF &&
		app;main 5
		app;main;leaf 4
		app;main;work 3
		app;main;work;leaf 4
	EOF
	flow | cs-calls --clock insns |
	trace-fmt -f csv -F sym,caller,depth,via,until,begin,duration,self_insns,total_insns,clock >out &&
	same out <<-EOF
		sym,caller,depth,via,until,begin,duration,self_insns,total_insns,clock
		leaf,work,2,call,return,5,4,4,4,insns
		work,main,1,call,return,3,7,3,7,insns
		leaf,main,1,call,return,11,4,4,4,insns
		main,,0,unseen,end,0,16,5,16,insns
	EOF
'

check 'a trace that starts deep gets the callers that it returns to' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl work; .a: nop; b main
		work: bl leaf; .b: ret
		leaf: nop 3; ret
		trace
		start leaf+4; atoms E; addr .b; atoms E; addr .a; atoms E
	EOF
	folds <<-EOF
		app;main 2
		app;main;work 1
		app;main;work;leaf 3
	EOF
'

check 'a tail call, and falling into the next function, replace the frame' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl one; .a: b main
		two: nop 2
		three: nop 3; br
		one: b two
		four: ret
		trace
		start main; atoms EEE; addr four; atoms E; addr .a; atoms E
	EOF
	folds --root none <<-EOF
		main 2
		main;four 1
		main;one 1
		main;three 4
		main;two 2
	EOF
'

check 'recursion nests, and past the depth limit counts for the deepest frame shown' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl down; .a: b main
		down: cbz .out; bl down; .out: ret
		trace
		start main; atoms E NE NE EE; addr .out; atoms E; addr .out; atoms E; addr .a; atoms E
	EOF
	folds --root thread <<-EOF &&
		app-100;main 2
		app-100;main;down 3
		app-100;main;down;down 3
		app-100;main;down;down;down 2
	EOF
	flow | cs-calls -f folded --max-depth 2 >out 2>err &&
	says err "depth-limit (skew, count 2)" &&
	same out <<-EOF
		app;main 2
		app;main;down 8
	EOF
'

check 'a stack that never stops growing is restarted, and no instruction is lost' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: nop; bl main
		trace
		start main; atoms E70000
	EOF
	flow | cs-calls -f folded >out 2>err &&
	says err "restarted 1 time, after too-deep" &&
	test "$(wc -l <out)" = 1024 &&
	test "$(awk "{ n += \$NF } END { print n }" out)" = 140000
'

check 'longjmp unwinds to the very frame that called setjmp, even in recursion' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: cbz .again; bl setjmp; .back: cbz .done; .again: cbz .jump; bl main; .jump: bl longjmp
		.done: nop 6; b main
		setjmp: ret
		longjmp: nop; br
		trace
		start main; atoms NEE; addr .back; atoms N NE EEE E; addr .back; atoms EE
	EOF
	folds --root none <<-EOF &&
		main 13
		main;main 3
		main;main;longjmp 2
		main;setjmp 1
	EOF
	flow | cs-calls | trace-filter "until == \"unwind\"" | trace-fmt -f csv -F sym,depth >out &&
	same out <<-EOF
		sym,depth
		longjmp,2
		main,1
	EOF
'

check 'a thrown exception lands in the function that catches it' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl work; nop; .catch: nop 4; b main
		work: bl throw; nop
		throw: ret
		trace
		start main; atoms EEE; addr .catch; atoms E
	EOF
	folds --root none <<-EOF
		main 6
		main;work 1
		main;work;throw 1
	EOF
'

check 'a jump to another stack restarts' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl swap; nop
		swap: br
		fiber: nop; .on: b fiber
		trace
		start main; atoms EE; addr .on; atoms E
	EOF
	flow | cs-calls -f folded --root none >out 2>err &&
	says err "restarted 1 time, after stack-switch" &&
	same out <<-EOF
		fiber 1
		main 1
		main;swap 1
	EOF
'

check 'a signal handler runs on top of what it interrupted, which then goes on' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl work; .a: b main
		work: nop 2; ret
		handler: nop; ret
		sigreturn: nop; svc; .after: nop
		trace
		start main; atoms E; exception irq work+4
		on; addr handler; atoms E; addr sigreturn; exception svc .after
		on; addr work+4; atoms E; addr .a; atoms E
	EOF
	folds --root none <<-EOF
		main 2
		main;work 3
		main;work;handler 2
		main;work;sigreturn 2
	EOF
'

check 'an interrupt between a call and its callee loses neither' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl work; .a: b main
		work: ret
		vector: nop; bl tick; .b: eret
		tick: ret
		trace
		start main; atoms E; exception irq work; addr vector el=1; atoms EE; addr .b; atoms E
		addr work el=0; atoms E; addr .a; atoms E
	EOF
	folds --root none <<-EOF &&
		main 2
		main;vector 3
		main;vector;tick 1
		main;work 1
	EOF
	flow | cs-calls | trace-fmt -f csv -F sym,via >out &&
	says out vector,exception work,call
'

check 'an interrupt that comes before the first instruction of a handler loses neither' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl work; .a: b main
		work: nop 2; ret
		slow: nop; eret
		urgent: nop 2; eret
		trace
		start main; atoms E; exception irq work+4; addr slow; exception fiq slow; addr urgent
		atoms E; addr slow; atoms E; addr work+4; atoms E; addr .a; atoms E
	EOF
	folds --root none <<-EOF
		main 2
		main;work 3
		main;work;slow 2
		main;work;urgent 3
	EOF
'

check 'a cold part is no call, and counts for its function' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl work; .a: b main
		work: b work.cold; .back: ret
		work.cold: nop 2; b .back
		trace
		start main; atoms EEEE; addr .a; atoms E
	EOF
	printf "main 2\nmain;work 5\n" | folds --root none &&
	flow | cs-calls | trace-fmt -f csv -t call -F sym >out && printf "sym\nwork\nmain\n" | same out
'

check 'a jump into a recursive function lands in the frame that the later returns fit' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl down; .a: b main
		down: cbz .throw; bl down; .up: ret; .throw: bl throw; brk; .catch: nop 5; b .up
		throw: ret
		trace
		start main; atoms E NE NE NE EEE; addr .catch; atoms EE; addr .up; atoms E; addr .a; atoms E
	EOF
	flow | cs-calls -f folded --root none >out 2>err && same err </dev/null && says out "main;down;down 9"
'

check 'a handler is known by its level where the exception has no target' '
	trace-cat <<-EOF | cs-calls | trace-fmt -f csv -F start,via,depth >out &&
		{"type":"flow","kind":"range","el":0,"start":16,"end":24,"insns":2}
		{"type":"flow","kind":"exception","return_address":24}
		{"type":"flow","kind":"range","el":1,"start":256,"end":260,"insns":1,"branch":"exception-return","taken":1}
		{"type":"flow","kind":"range","el":0,"start":24,"end":28,"insns":1}
	EOF
	printf "start,via,depth\n0x100,exception,1\n0x10,unseen,0\n" | same out
'

check 'a system call that the kernel repeats is no gap' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl read; .a: b main
		read: nop; svc; ret
		trace
		start main; atoms E; exception svc read+8; on; addr read+4; exception svc read+8
		on; addr read+8; atoms E; addr .a; atoms E
	EOF
	folds --root none <<-EOF
		main 2
		main;read 4
	EOF
'

check 'a gap restarts the stack, and the restarts are counted' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl work; b main
		work: nop; b work
		trace
		start main; atoms EE; overflow; start work; atoms EE; overflow; start main; atoms EE
	EOF
	flow | cs-calls -f folded --root none >out 2>err &&
	says err "partial-view" "restarted 2 times, after overflow" &&
	same out <<-EOF &&
		main 2
		main;work 4
		work 4
	EOF
	flow | exits 1 cs-calls -f folded --strict >/dev/null &&
	flow | cs-calls | trace-fmt -f csv -t finding -F code,source,count >out &&
	says out partial-view,overflow,2
'

check 'a row that does not follow from the one before is a gap' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl work; b main
		work: nop; bl leaf
		leaf: nop 2; b leaf
		trace
		start main; atoms EEE
	EOF
	flow | trace-filter "!(insns == 2)" | cs-calls -f folded --root none >out 2>err &&
	says err "restarted 1 time, after discontinuity" &&
	same out <<-EOF
		leaf 3
		main 1
	EOF
'

check 'instructions that ran by an unknown path still count' '
	trace-cat <<-EOF | cs-calls -f folded >out &&
		{"type":"flow","kind":"range","start":16,"end":24,"insns":2}
		{"type":"flow","kind":"q","start":24,"insns":40}
		{"type":"flow","kind":"from-the-future"}
	EOF
	echo "[unknown] 42" | same out
'

check 'a thread that migrates is followed in time order, not in file order' '
	mkcapture <<-EOF &&
		cpu 0-1
		image /bin/app 0x400000
		main: bl work; .a: b main
		work: nop 3; ret
		trace 0
		start main ts=100; atoms E; exception irq work+4
		start work+8 ts=300; atoms E; addr .a; atoms E
		trace 1
		start work+4 ts=200; exception irq work+8
	EOF
	folds <<-EOF
		app;main 2
		app;main;work 4
	EOF
'

check 'threads with buffers of their own, whose times overlap, are each followed in order' '
	row() {
		printf "{\"type\":\"flow\",\"kind\":\"range\",\"cpu\":%d,\"tid\":%d,\"time\":%d," "$1" "$2" "$3"
		printf "\"start\":%d,\"end\":%d,\"insns\":1}\n" "$4" $(($4 + 4))
	} &&
	{ row 0 7 500 0 && row 0 8 100 0 && row 1 8 200 4 && row 0 8 600 8; } | trace-cat >flow &&
	cs-calls -f folded --root thread flow >out 2>err &&
	same err </dev/null &&
	same out <<-EOF
		7;[unknown] 1
		8;[unknown] 3
	EOF
'

check 'code with no symbol is named after its file' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000 stripped
		main: bl work; .a: b main
		work: nop; ret
		trace
		start main; atoms EE; addr .a; atoms E
	EOF
	flow | cs-calls -f folded --root none >out &&
	same out <<-EOF
		[app] 2
		[app];[app] 2
	EOF
'

check 'random threads give their true stacks, as records and as tables' '
	for seed in 1 2 3 4; do
		random-calls $seed 12000 >rows && mkcapture <script && trace-cat rows >flow &&
		cs-calls -f folded --root thread flow 2>err | sort >out &&
		sort truth | same out && same err </dev/null &&
		cs-calls -f timeline flow >tables && slices <tables >/dev/null &&
		trace-cat --records flow | cs-calls -f timeline | cmp - tables || exit
	done
'
finish
