#!/bin/sh
# shellcheck disable=SC2016
# Rows of several captures in one section, as trace-sort leaves them.
. "${0%/*}/lib.sh"

decode() {
	cs-split "$@" | cs-idmap | cs-decode --symfs "${ROOT:-root}" 2>/dev/null
}

# Both have thread 100 on CPU 0, and b starts at the very instruction where a stops.
two_runs() {
	for run in 'a start main; atoms EEE' 'b start inner+12; atoms E; addr outer+8; atoms E; addr main+8; atoms E'; do
		mkcapture <<-EOF && mv perf.data "${run%% *}" || return
			image /bin/app 0x400000
			main: nop; bl outer; b main
			outer: nop; bl inner; ret
			inner: nop; cbz .out; nop
			.out: ret
			trace
			${run#* }
		EOF
	done
}

# alternate STREAM: one section, in which the flow rows of captures a and b take turns.
alternate() {
	for name in a b; do
		trace-filter "capture == \"$name\"" "$1" | trace-fmt -f jsonl | grep '"type":"flow"' >"$name.rows" || return
	done
	paste -d '\n' a.rows b.rows | grep . | trace-cat
}

# rows TYPE: the rows of that type, in an order that does not depend on the input's.
rows() {
	trace-fmt -f csv -t "$1" | sort
}

check 'equal threads of two captures share no stack, and each call names its capture' '
	two_runs && decode a b >flow && trace-sort --by capture flow >sorted && alternate flow >mixed &&
	for input in flow sorted mixed; do
		cs-calls $input 2>err | trace-fmt -f csv -t call -F capture,sym,via,until,self_insns >out &&
		same err </dev/null && same out <<-EOF || exit
			capture,sym,via,until,self_insns
			a,inner,call,end,2
			a,outer,call,end,2
			a,main,unseen,end,2
			b,inner,unseen,return,1
			b,outer,unseen,return,1
			b,main,unseen,end,1
		EOF
	done
'

check 'every format is the same when rows with equal CPUs, threads and times take turns' '
	ROOT=$DATA/coresight/root &&
	for name in etm4-percpu ete-truncated; do
		cp "$DATA/coresight/$name/perf.data" a && cp a b && decode a b >flow && alternate flow >mixed &&
		cs-calls flow | rows call >wanted && says wanted ,ns, && cs-calls mixed | rows call | same wanted &&
		cs-calls -f timeline flow | slices | sort >wanted && cs-calls -f timeline mixed | slices | sort | same wanted &&
		cs-calls -f folded flow >wanted 2>wanted.err && cs-calls -f folded mixed >out 2>err &&
		same out <wanted && same err <wanted.err || exit
	done
'

check 'each capture keeps its own clock' '
	trace-cat >rows <<-EOF &&
		{"type":"flow","capture":"a","kind":"range","cpu":0,"tid":1,"start":0,"end":8,"insns":2,"time":5000}
		{"type":"flow","capture":"b","kind":"range","cpu":0,"tid":1,"start":8,"end":20,"insns":3}
		{"type":"flow","capture":"c","kind":"range","cpu":0,"tid":1,"start":20,"end":24,"insns":1,"ts":70}
	EOF
	cs-calls rows | trace-fmt -f csv -F capture,clock,duration,self_insns >out &&
	same out <<-EOF
		capture,clock,duration,self_insns
		a,ns,0,2
		b,insns,3,3
		c,ticks,0,1
	EOF
'

check 'joined captures that have no names are refused, but the shards of one are not' '
	two_runs && decode a >a.flow && decode b >b.flow &&
	trace-sort --by cpu a.flow b.flow | exits 1 cs-calls -f folded >out 2>err &&
	same out </dev/null && says err "a and b" "one cs-split" &&
	for k in 1 2; do cs-split a | trace-shard $k/2 | cs-idmap | cs-decode --symfs root >$k; done &&
	cs-calls -f folded a.flow >wanted && trace-sort --by cpu 1 2 | cs-calls -f folded | same wanted
'

check 'two builds at one path keep their own instructions and names' '
	for run in "a first: nop; b first" "b second: isb; b second"; do
		mkcapture <<-EOF && mv perf.data ${run%% *} && mkdir -p files && mv root/bin/app files/${run%% *} || exit
			image /bin/app 0x400000
			${run#* }
			trace
			start 0x400000; atoms EEE
		EOF
	done &&
	cs-split a b | cs-idmap | cs-decode --symdir files >flow && alternate flow >mixed &&
	cs-insn flow | trace-sym | rows insn >wanted && says wanted nop isb first second &&
	cs-insn mixed | trace-sym | rows insn | same wanted &&
	cs-calls flow | rows call >wanted && cs-calls mixed | rows call | same wanted
'
finish
