#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

ROOT=$DATA/coresight/root ETM=$DATA/coresight/etm4-percpu/perf.data
SPE_ROOT=$DATA/spe/root SPE=$DATA/spe/cpu-context/perf.data

sample() {
	mkcapture "$@" <<-EOF
		image /bin/app 0x400000
		main: nop; bl work; .a: add; ldr; svc
		work: nop 2; str; ret
		trace
		start main; atoms EE; addr .a; exception svc .a+12
	EOF
}

check 'top picks the decoder from the file' '
	sample && armtrace top --symfs root -f csv perf.data >out 2>err && same err </dev/null &&
	cut -d, -f1-3 out >columns &&
	same columns <<-EOF &&
		sym,dso,insns
		main,/bin/app,5
		work,/bin/app,4
	EOF
	armtrace top --symfs "$SPE_ROOT" -f csv -c 1 "$SPE" >out &&
	test "$(wc -l <out)" = 2 && says out classify,/usr/bin/story,2367
'

check 'info, packets and list work on both kinds' '
	sample && armtrace info --symfs root perf.data >out && says out /bin/app &&
	armtrace info -f json --symfs "$SPE_ROOT" "$SPE" | python3 -m json.tool >/dev/null &&
	armtrace packets perf.data >out && says out I_ASYNC &&
	armtrace packets "$SPE" >out && says out "LAT " &&
	armtrace list --symfs root perf.data >out && says out work "bl 0x400014 <work>" svc &&
	armtrace list --symfs "$SPE_ROOT" -f jsonl "$SPE" | grep -c "\"type\":\"spe\"" >out && echo 4500 | same out
'

check 'last shows what ran before the end, or before a function' '
	pcs() { sed -n "s/.*\"pc\":\"\([^\"]*\)\".*/\1/p" | xargs; } &&
	sample && armtrace last -c 4 --symfs root -f jsonl perf.data | pcs >out &&
	echo 0x400008 0x40000c 0x400010 | same out &&
	armtrace last -c 3 --before work --symfs root -f jsonl perf.data | pcs >out &&
	echo 0x400000 0x400004 0x400014 | same out &&
	armtrace last -c 2 --before chase_list --symfs "$SPE_ROOT" -f jsonl "$SPE" | grep "\"pc\"" >out &&
	test "$(wc -l <out)" = 8 && tail -n 1 out | grep -q chase_list
'

check 'stacks, timeline, profile and cover write their formats' '
	sample && armtrace stacks --symfs root perf.data -o out && printf "app;main 5\napp;main;work 4\n" | same out &&
	armtrace timeline --symfs root perf.data | slices >out && says out " 1 work " &&
	armtrace profile -f bolt --symfs root perf.data -o out && says out "B 400004 400014 1 0" &&
	armtrace cover --symfs "$ROOT" "$ETM" >out && says out end_of_record
'

check 'mem, sharing and branches put the planted faults first' '
	first() { armtrace "$1" --symfs "$SPE_ROOT" -f csv "$SPE" >all && sed -n 2p all >out; } &&
	first mem && says out chase_list story.c:36 dram &&
	first sharing && says out 0x802e18c60c0 ,102,83,4,4,4, hits bump_shared story.c:45 &&
	test "$(wc -l <all)" = 2 &&
	first branches && says out classify story.c:59 ,153,328,
'

check 'standard input, a pipe by name, zstd and several files all work' '
	top() { armtrace top --symfs "$ROOT" -f csv "$@"; } &&
	top "$ETM" >want && mkdir tmp && export TMPDIR=$PWD/tmp &&
	top <"$ETM" | same want &&
	zstd -c "$ETM" | top - | same want &&
	top <"$DATA/coresight/pipe/perf.data" | same want &&
	mkfifo fifo && { cat "$ETM" >fifo & } && top fifo | same want &&
	(trap "" PIPE && cat "$DATA/coresight/pipe/perf.data" | top) | same want &&
	armtrace top --symfs "$SPE_ROOT" <"$SPE" | grep -q classify &&
	rmdir tmp && unset TMPDIR &&
	sample && armtrace stacks --symfs root perf.data perf.data >out && says out "app;main 10"
'

check 'a bare buffer takes the raw and image options' '
	sample format=bare per-thread &&
	armtrace stacks --raw --unit etm4 --image root/bin/app perf.data >out &&
	says out "main;work 4" &&
	armtrace packets --raw --spe "$DATA/spe/raw/spe.raw" >out && says out "PC 0x"
'

check '-n prints a pipeline that gives the same' '
	sample && armtrace -n stacks --symfs root perf.data >out &&
	echo "cs-split perf.data | cs-idmap | cs-decode --for-stacks --symfs root | cs-calls -f folded --symfs root" | same out &&
	for recipe in info packets list last top timeline "profile -f llvm"; do
		armtrace $recipe --symfs root perf.data >want && test -s want &&
		armtrace $recipe -n --symfs root perf.data | sh | same want || exit
	done
'

check 'no name reaches a shell, from the command line or from a capture' '
	name="-a'\''b \"\$(touch hit)\" \`touch hit\`; touch hit {} *
.data" &&
	mkcapture -r "./r$name" -o "./$name" <<-"EOF" &&
		task 100 "$(touch hit)" exec
		image "/bin/;touch hit" 0x400000
		label "`touch hit`"
		nop; ret
		trace
		start 0x400000; atoms E
	EOF
	for recipe in info list top stacks "top -j 1 -n" "profile -f llvm"; do
		armtrace $recipe --symfs "r$name" -- "$name" >out && test -s out || exit
	done &&
	exits 1 armtrace last --before "\"$name\\" --symfs "r$name" -- "$name" &&
	armtrace -n stacks --symfs="r$name" -o "o$name" -- "$name" | sh &&
	says "o$name" "\$(touch hit);\`touch hit\` 2" && test ! -e hit
'

check 'it finds its tools when run by path, or through a link' '
	sample && ln -s "$BUILD/bin/armtrace" link &&
	PATH=/usr/bin:/bin ./link stacks --symfs root perf.data >out && says out "app;main 5" &&
	(PATH=/usr/bin:/bin && ./link -n stacks --symfs root perf.data | sh) | same out
'

check 'a failure anywhere is status 1, with its reason' '
	exits 1 armtrace top no-such-file 2>err && says err no-such-file &&
	exits 1 armtrace stacks no-such-file 2>err && says err no-such-file &&
	echo text | exits 1 armtrace top 2>err && says err not-a-capture &&
	exits 1 armtrace top "$ETM" 2>err && says err image-missing &&
	exits 1 armtrace stacks "$SPE" 2>err && says err "stacks needs coresight" &&
	exits 1 armtrace mem "$ETM" 2>err && says err "mem needs spe" &&
	armtrace top --symfs "$ROOT" "$DATA/coresight/ete-truncated/perf.data" &&
	exits 1 armtrace top --strict --symfs "$ROOT" "$DATA/coresight/ete-truncated/perf.data"
'

check 'a live pipe that falls idle gives its rows at once' '
	mkfifo in out &&
	{ armtrace list --symfs "$ROOT" <in >out & } &&
	exec 3>in 4<out && cat "$DATA/coresight/pipe/perf.data" >&3 &&
	timeout 60 head -n 20 <&4 >got
	exec 3>&- 4<&-
	wait
	[ "$(wc -l <got)" = 20 ]
'

check 'bad usage is status 2' '
	for words in "" nonsense "top --nonsense" "top -j 0" "top -j x" "top --symfs" profile "top -f bolt" \
		"top --before f" "list --hosts :" "stacks --shards 2" "mem --coresight" "top --hosts :"; do
		exits 2 armtrace $words 2>err && says err "armtrace --help" || exit
	done
'
finish
