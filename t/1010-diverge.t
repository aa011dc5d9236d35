#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# run FILE ADDRESS PACKETS: a run of one program, loaded there. Each turn of its loop is two atoms.
run() {
	mkcapture -o "$1" <<-EOF
		image /bin/app $2 pie
		main: bl loop; .m: brk
		loop: nop; cbz .odd; nop
		.next: cbnz loop; ret
		.odd: nop 2; b .next
		handler: nop 3; eret
		trace
		start main; atoms E; $3
	EOF
}

turns() {
	yes 'atoms NE' | head -n "$1"
}

parting() {
	armtrace diverge -f csv --symfs root a b 2>err | trace_columns "$1"
}

# trace_columns NAMES: these columns of CSV on standard input.
trace_columns() {
	awk -F , -v names="$1" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; n = split(names, want); next }
		{ for (i = 1; i <= n; i++) print $at[want[i]] }'
}

check 'runs part at the branch that went two ways, wherever they were loaded' '
	run a 0x400000 "$(turns 5)" && run b 0x7000000 "$(turns 3); atoms EEE" &&
	parting sym,off,shared,a_went_to,b_went_to,stack | is loop 0x100c 15 loop+0x8 loop+0x14 \"main\;loop\" &&
	armtrace diverge --symfs root a b >out && says out "part after 15 instructions" "called from  main"
'

check 'an interrupt in the middle of a range is no difference' '
	run a 0x400000 "$(turns 4)" &&
	run b 0x400000 "$(turns 2); exception irq loop+4; addr handler; atoms E; addr loop+4; $(turns 2)" &&
	armtrace diverge -f csv --symfs root a b | cut -d , -f 1-3 | is sym,line,off && armtrace diverge --symfs root a b >out && says out "do not part: they share 17"
'

check 'a run that ends first parts there' '
	run a 0x400000 "$(turns 4)" && run b 0x400000 "$(turns 6)" &&
	parting shared,b_went_to | is 17 loop+0x0 && armtrace diverge --symfs root a b >out && says out "the end of its trace"
'

# The first match after the gap would be the wrong turn of the loop.
check 'after a gap it finds the right turn of a loop, and a later parting' '
	rest="$(turns 30); atoms EEE; $(turns 12)" &&
	run a 0x400000 "$(turns 5); overflow; start loop; $rest; atoms NE" && run b 0x400000 "$(turns 50); $rest; atoms NE" &&
	parting sym | is && says err uncompared &&
	run b 0x400000 "$(turns 50); $rest; atoms EEE" && parting off,gaps | is 0x100c 1 &&
	mv a c && mv b a && mv c b && parting off,gaps | is 0x100c 1
'

check 'it needs two captures' '
	run a 0x400000 "$(turns 1)" && cs-split a | cs-idmap | cs-decode --symfs root >flow &&
	exits 1 cs-diverge flow 2>err && says err "must have those of two" && exits 1 cs-diverge flow flow flow
'
finish
