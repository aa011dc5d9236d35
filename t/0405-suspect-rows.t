#!/bin/sh
# shellcheck disable=SC2016
# Rows that the trace has contradicted: the decoder marks them, and results leave them out.
. "${0%/*}/lib.sh"
. "$TOP/t/flow.sh"

# The file has a branch at `patched`, where the code that ran had a nop. So the E of the return
# after it seems to lead into `unused`, until the trace states where that return went.
ran="atoms E E; addr main+4"
misled="start patched; atoms E; addr main+4"
patched() {
	packets=$1
	shift
	mkcapture "$@" <<-EOF
		cpu 0 ${CPU:-ete}
		image /bin/app 0x400000
		main: bl leaf; b main
		leaf: nop; ret
		patched: nop 2; b unused; ret
		unused: nop 4; cbz unused; b unused
		trace; $packets
	EOF
}

check 'the ranges since the last stated address are suspect, and nothing else' '
	for options in contextid contextid,cycacc contextid,retstack; do
		patched "start main; $ran; on; addr patched; atoms E; event 1; atoms E N
			addr main+4; atoms E; ignore 20" options=$options &&
		both_give start,reason,suspect <<-EOF || exit 1
			trace-on,,,
			range,0x400000,,
			range,0x400008,,
			trace-on,,,
			range,0x400010,,true
			event,,,
			range,0x400020,,true
			range,0x400020,,true
			gap,,image-suspect,
			range,0x400004,,
		EOF
	done
'

check 'an address that fits confirms the ranges before it, in a hot loop too' '
	patched "start unused; atoms E50; addr unused; atoms E7; addr main; ignore 20" &&
	flow suspect | uniq -c | tr -s " " >got && same got <<-EOF
		 1 trace-on,
		 50 range,
		 7 range,true
		 1 gap,
	EOF
'

check 'atoms in place of a target contradict the ranges up to that branch' '
	for atoms in "E E E" "E E; ts 3; atoms E"; do
		patched "start main; atoms $atoms; addr main+4; atoms E" &&
		both_give target,suspect <<-EOF || exit 1
			trace-on,,
			range,0x400008,true
			range,,true
			gap,,
			range,0x400000,
		EOF
	done
'

check 'a target from the return stack confirms nothing' '
	patched "start main; atoms E E E; addr leaf" options=retstack &&
	flow suspect >got && [ "$(grep -c range,true got)" = 3 ]
'

check 'the marks do not depend on where a chunk is cut' '
	patched "start main; $ran; atoms E; $ran; atoms E E; addr unused; atoms E30; ts 7; atoms E3
		addr unused; atoms E5; addr main; $ran; $misled; ignore 20" options=contextid &&
	flow start,ts,suspect >whole && [ "$(grep -c true whole)" = 8 ] &&
	cs-split perf.data | cs-idmap >chunks &&
	for bytes in 1 2 3 5 9; do
		cut-chunks $bytes <chunks | cs-decode --symfs root |
			trace-fmt -f csv -t flow -F kind,start,ts,suspect | sed 1d | same whole || exit 1
	done
'

# Each stretch is longer than a table and than the memory for parked rows, and the padding in it
# makes it span parts and jobs. With a sync in it, workers can guess their states.
check 'nor on tables, parts or workers, however long the stretch' '
	for part in "first:sync; addr unused el=0" "loop:atoms E24" "pad:ignore 1" \
		"fits:sync; addr unused el=0" "misfits:addr main; atoms E E; addr unused"; do
		patched "${part#*:}" format=bare -o "${part%%:*}" || exit 1
	done &&
	python3 -c "import sys
first, loop, pad, fits, misfits = (open(name, \"rb\").read() for name in sys.argv[1:])
long, short = loop * 15000 + pad * 400000, loop * 10 + pad * 1000
sys.stdout.buffer.write(first + long + fits + long + misfits + (short + fits) * 800 + short + misfits)
" first loop pad fits misfits | cs-split --raw=none | cs-idmap --unit ete >chunks &&
	for options in "-j 1" "-j 3"; do
		cs-decode $options --image root/bin/app chunks >flow &&
		trace-fmt -f csv -t flow -F kind,suspect flow | uniq -c | tr -s " " >got && same got <<-EOF || exit 1
			 1 kind,suspect
			 360000 range,
			 360000 range,true
			 1 gap,
			 192002 range,
			 240 range,true
			 1 gap,
			 2 range,
		EOF
	done
'

twice="start main; $ran; $misled; trace; start main; $ran; $misled; atoms E"

# left_out COMMAND...: it says once that it left out both rows, and knows nothing of their function.
left_out() {
	"$@" >out 2>err && [ "$(grep -c suspect-rows err)" = 1 ] &&
		says err "2 suspect rows are left out" && ! grep -i "patched\|^1010" out
}

check 'tables, stacks and profiles leave them out, and say how many' '
	patched "$twice" &&
	for recipe in top "profile -f autofdo"; do
		left_out armtrace $recipe --symfs root perf.data && cp out whole &&
		left_out armtrace $recipe --symfs root --shards 2 perf.data && same whole <out || exit 1
	done &&
	decode >flow && left_out cs-calls -f timeline --symfs root flow &&
	cs-calls --partial --symfs root flow >part && left_out cs-calls --merge part
'

check 'the count goes through a merge of merges' '
	patched "$twice" && decode >flow &&
	trace-stat --partial flow >one 2>err && trace-stat --merge --partial one one >two 2>>err &&
	[ ! -s err ] && trace-stat --merge two one | trace-fmt -f csv -t finding -F code,count >got &&
	[ "$(grep suspect-rows got)" = suspect-rows,6 ]
'

check 'a table keeps them if asked to, or if it is about them' '
	patched "$twice" && decode | cs-insn --symfs root >insns &&
	count() { trace-stat -t insn "$@" insns | trace-fmt -f csv -t stat | sed 1d | tr "\n" " "; } &&
	[ "$(count 2>err)" = "7 " ] && says err "6 suspect rows" &&
	[ "$(count --keep-suspect 2>err)" = "13 " ] && [ ! -s err ] &&
	[ "$(count --by suspect)" = ",7 true,6 " ]
'

check 'list and last show them, marked' '
	patched "$twice" &&
	for recipe in list last; do
		armtrace $recipe --symfs root perf.data >out && [ "$(grep -c suspect=true out)" = 6 ] || exit 1
	done
'
finish
