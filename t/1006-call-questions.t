#!/bin/sh
# shellcheck disable=SC2016
# top --children, callers, callees, calls, slowest and last --stack.
. "${0%/*}/lib.sh"
. "$TOP/t/capture.sh"

# answer RECIPE...: its CSV for perf.data, without the heading and the binary.
answer() {
	armtrace "$@" -f csv --symfs root perf.data | sed '1d; s|,/bin/app||'
}

# main calls rec, which calls itself once and each time ends in leaf. Then jumper jumps to leaf.
recursion() {
	mkcapture <<-EOF
		image /bin/app 0x400000
		main: bl rec; .a: bl jumper; .b: nop; brk
		rec: cbz .out; bl rec; .out: bl leaf; .r: ret
		jumper: b leaf
		leaf: nop 9; ret
		trace
		start main; atoms E NE EE E; addr .r; atoms E; addr .out; atoms EE; addr .r; atoms E; addr .a
		atoms EEE; addr .b; exception irq .b+4
	EOF
}

check 'a total counts recursion once, and a function that jumps does not look free' '
	recursion && answer top --children |
		cut -d , -f 1-4,6 | is main,3,41,41,0 leaf,30,30,30,3 rec,7,27,27,2 jumper,1,1,11,1
'

check 'so does the total of a function that calls another of its name' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl 0x400008; brk
		label wrap1
		bl 0x400010; ret
		label wrap2
		blr; ret
		image /lib/lib.so 0x500000
		label wrap3
		nop 9; ret
		trace
		start main; atoms EEE; addr 0x500000; atoms E; addr 0x400014; atoms E; addr 0x40000c; atoms E; addr 0x400004
	EOF
	sed -i "s/wrap[123]/wrap0/g" root/bin/app root/lib/lib.so &&
	answer top --children | awk -F , -v OFS=, "/wrap/ { print \$(NF - 4), \$(NF - 3) }" | is 4,14 10,10 &&
	answer top --children --by sym | grep wrap | cut -d , -f 2-4 | is 14,14,14
'

check 'callers and callees add up to the total, and a jump is a call' '
	recursion && answer callers leaf | cut -d , -f 1-3 | is rec,2,20 jumper,1,10 &&
	answer callers rec | cut -d , -f 1-3 | is main,1,27 rec,1,0 &&
	answer callees rec | cut -d , -f 1-4 | sed "s/,,/,/" | cut -d , -f 1-3 | is leaf,2,20 "[self],0,7" rec,1,0 &&
	answer callees jumper | sed "s/,,/,/" | cut -d , -f 1-3 | is leaf,1,10 "[self],0,1"
'

check 'functions that jump to each other in a loop take no more than their time' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: bl ping; brk
		ping: b pong
		pong: b ping
		trace
		start main; atoms E2001
	EOF
	answer top --children | cut -d , -f 1,2,4 | is main,1,2001 ping,1000,2000 pong,1000,1000
'

check 'calls shows each call in the order of entry, with its duration' '
	recursion && armtrace calls --symfs root perf.data | cut -c 18- | sed "s/^ *[0-9.]* *//" >out &&
	cut -d " " -f 3- out >names && same names <<-EOF &&
		 main (app)  [call not seen]
		   rec
		     rec
		       leaf
		     leaf
		   jumper
		   leaf  [tail call]
	EOF
	answer calls | wc -l | is 7
'

# The third call of `work` takes a detour through `grow`.
one_slow_call() {
	mkcapture <<-EOF
		image /bin/app 0x400000
		main: bl work; .m: b main
		work: bl step; .s: cbz .out; bl grow; .out: ret
		step: ret
		grow: nop 95; ret
		trace
		start main ts=1000
		atoms EEE; addr .s; atoms EE; addr .m; atoms E; ts 1006
		atoms EEE; addr .s; atoms EE; addr .m; atoms E; ts 1012
		atoms EEE; addr .s; atoms NEE; addr .out; atoms E; addr .m; atoms E; ts 1115
		atoms EEE; addr .s; atoms EE; addr .m; atoms E; ts 1121; atoms E
	EOF
}

check 'slowest names what was different, and its window shows that call' '
	one_slow_call && armtrace slowest work -c 1 --symfs root perf.data >out &&
	says out "work: 4 calls, median 4 ns" "101 ns, 25.2 times the median" "from main" "grow  <- 99% of the difference" &&
	window=$(tail -n 1 out) && answer top $window | cut -d , -f 1,2 | is grow,96 work,4 main,2 step,1 &&
	answer slowest work -c 2 | tr -d \" | is 100,1013,101,4,ns,101,main\;work 100,1001,4,4,ns,4,main\;work
'

check '--min-duration keeps the long calls, in each format' '
	one_slow_call && armtrace calls --min-duration 90ns --symfs root perf.data | awk "{ print \$6 }" | is main work grow &&
	armtrace timeline --min-duration 90ns --symfs root perf.data | grep -c "\"ph\":\"B\"" | is 3 &&
	exits 2 armtrace calls --min-duration soon --symfs root perf.data
'

check 'a choice among more calls than fit in memory keeps the right ones' '
	mkcapture options= <<-EOF &&
		image /bin/app 0x400000
		main: bl loop; brk
		loop: bl tiny; .l: cbz loop; bl long; brk
		tiny: ret
		long: nop 20; ret
		trace
		start main; atoms E
		$(yes "atoms EE; addr .l; atoms E" | head -n 70000)
		atoms EE; addr .l; atoms NEE
	EOF
	armtrace calls --min-duration 10 --symfs root perf.data | awk "{ print \$6 }" | is main loop long &&
	armtrace calls --symfs root perf.data | wc -l | is 70004 &&
	exits 1 armtrace calls --min-duration 1us --symfs root perf.data 2>err && says err "no times in seconds"
'

check 'last --stack is the backtrace at the end, in a window, or at a call' '
	one_slow_call && answer last --stack --time ,0.000001115 | cut -d , -f 3,4,6 | is 0,main,0x1004 &&
	answer last --stack --before grow | cut -d , -f 3,4,6 | is 0,grow,0x101c 1,work,0x1010 2,main,0x1000 &&
	answer last --stack --in step | cut -d , -f 4 | is step work main
'

check 'last --calls keeps the last calls under their callers' '
	one_slow_call && armtrace last --calls -c 2 --symfs root perf.data | awk "{ print \$6 }" | is main work step
'

for seed in 1 2 3; do
	check "totals are those of the true stacks of random calls $seed" '
		random-calls $seed 3000 >rows && mkcapture <script &&
		awk "{ n = split(\$1, f, \";\"); delete seen; for (i = 1; i <= n; i++) if (!seen[f[i]]++ && f[i] ~ /^f/) total[f[i]] += \$2 }
			END { for (name in total) print name \",\" total[name] }" truth | sort >want && test -s want &&
		cs-calls -f functions --symfs root rows | rows function sym,total | sort | same want &&
		cs-calls -f functions --symfs root rows | rows function sym,with_tail_calls >logical &&
		name=$(head -n 1 want | cut -d , -f 1) &&
		for format in callers callees; do
			cs-calls -f $format --of "$name" --symfs root rows | trace-stat -t function --agg "n=sum(total)" |
				rows stat n | is "$(sed -n "s/^$name,//p" logical)" || exit
		done
	'
done

check 'a function that is not there is a failure that lists the nearest' '
	recursion && for recipe in callers callees slowest annotate "top --in" "stacks --in" "last --stack --before"; do
		exits 1 armtrace $recipe laef --symfs root perf.data 2>err >out && says err "no function" leaf || exit
	done
'
finish
