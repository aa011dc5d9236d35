#!/bin/sh
# shellcheck disable=SC2016
# A recipe says a failure once, and leaves no process and no file behind.
. "${0%/*}/lib.sh"

ROOT=$DATA/coresight/root ETM=$DATA/coresight/etm4-percpu/perf.data SPE=$DATA/spe/cpu-context/perf.data

# once STATUS CAUSE COMMAND...: all that it says is one line on the cause, and the fate of any jobs.
once() {
	status=$1 cause=$2
	shift 2
	exits "$status" "$@" >out 2>err || return
	grep -vE "^Try |^armtrace: (all|job) .*failed|jobs are done" err >said
	[ "$(wc -l <said)" = 1 ] && says said "$cause" && return
	cat err
	return 1
}

# with_stage TOOL SCRIPT: makes bin/armtrace, whose TOOL is the script.
with_stage() {
	rm -rf bin && mkdir bin && ln -s "$BUILD"/bin/* bin && rm bin/armtrace "bin/$1" &&
		cp "$BUILD/bin/armtrace" bin && printf '#!/bin/sh\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1"
}

soon() {
	for _ in $(seq 300); do
		"$@" && return
		sleep 0.1
	done
	return 1
}

has_lines() {
	[ -f "$2" ] && [ "$(wc -l <"$2")" -ge "$1" ]
}

all_ended() {
	while read -r stage; do
		! grep -qs '^State:.[^Z]' "/proc/$stage/status" || return
	done <pids
}

check 'a failure is said once' '
	echo text >bad && head -c 3000 "$ETM" >cut &&
	for recipe in list last top stacks timeline cover mem; do
		once 1 absent armtrace $recipe absent && once 1 not-a-capture armtrace $recipe bad || exit
	done &&
	for recipe in list last top stacks cover; do
		once 1 absent armtrace $recipe --symfs absent "$ETM" &&
		once 1 image-missing armtrace $recipe "$ETM" || exit
	done &&
	once 1 absent armtrace list --image absent "$SPE" &&
	once 1 "mem needs spe" armtrace mem "$ETM" &&
	once 1 "cover needs coresight" armtrace cover "$SPE" &&
	once 1 spe-decode armtrace stacks <"$SPE" &&
	once 1 unfinished armtrace top --symfs "$ROOT" cut
'

check 'bad usage of any stage is status 2' '
	once 2 nonsense armtrace top --engine nonsense --symfs "$ROOT" "$ETM" &&
	once 2 --skip armtrace top --skip 1 --symfs "$ROOT" "$ETM" &&
	exits 2 armtrace top --by "1 +" --symfs "$ROOT" "$ETM"
'

check 'jobs say a failure that they share once' '
	cp "$ETM" a && cp "$ETM" b &&
	once 1 absent armtrace top -j 2 --symfs absent a b && says err "all 2 jobs failed" &&
	once 2 nonsense armtrace top -j 2 --engine nonsense a b &&
	once 1 image-missing env TMPDIR="$PWD" armtrace top --shards 3 a
'

check 'a stage that is killed, or cannot start, is named' '
	with_stage cs-decode "kill -KILL \$\$" &&
	once 1 "cs-decode was killed by signal 9" bin/armtrace top --symfs "$ROOT" "$ETM" &&
	once 1 "cs-decode was killed by signal 9" bin/armtrace stacks --resume kept --symfs "$ROOT" "$ETM" &&
	chmod -x bin/cs-decode &&
	once 1 "cannot run cs-decode" env PATH=/usr/bin:/bin bin/armtrace top --symfs "$ROOT" "$ETM"
'

check 'a stage that fails after all its output fails the run' '
	with_stage cs-idmap "\"$BUILD/bin/cs-idmap\"; exit 7" && echo earlier >result &&
	once 1 "cs-idmap failed with status 7" bin/armtrace top --symfs "$ROOT" -o result "$ETM" &&
	echo earlier | same result
'

check 'a reader that leaves is no news' '
	{ armtrace list --symfs "$ROOT" "$ETM" 2>err; echo $? >status; } | head -n 1 >out &&
	same err </dev/null && echo 141 | same status
'

check 'a pipe that cannot be kept while it is looked into is one failure' '
	cat "$ETM" | once 1 TMPDIR env TMPDIR="$PWD/absent" armtrace top --symfs "$ROOT"
'

for signal in TERM:143 INT:130 HUP:129 KILL:137; do
	check "SIG${signal%:*} ends the stages and the jobs" '
		with_stage cs-idmap "echo \$\$ >>pids; exec sleep 600" && cp "$ETM" a && cp "$ETM" b && mkdir tmp to &&
		for jobs in 1 2; do
			: >pids
			TMPDIR=$PWD/tmp env --default-signal bin/armtrace top -j $jobs -o to/result a b 2>err &
			soon has_lines $jobs pids
			kill -s "${signal%:*}" $! && exits "${signal#*:}" wait $! && soon all_ended &&
			same err </dev/null || exit
		done &&
		rmdir to && { [ "$signal" = KILL:137 ] || rmdir tmp; }
	'
done

for signal in TERM:143 KILL:137; do
	check_with parallel "SIG${signal%:*} ends the jobs of GNU parallel" '
		with_stage cs-idmap "echo \$\$ >>pids; exec sleep 600" && mkdir tmp &&
		{ TMPDIR=$PWD/tmp bin/armtrace top -j 2 --hosts : "$ETM" & } && soon has_lines 2 pids &&
		kill -s "${signal%:*}" $! && exits "${signal#*:}" wait $! && soon all_ended &&
		{ [ "$signal" = KILL:137 ] || rmdir tmp; }
	'
done

check 'a signal that was ignored stays so' '
	with_stage cs-idmap "echo \$\$ >pids; read -r _ <go; exec \"$BUILD/bin/cs-idmap\"" && mkfifo go &&
	{ env --ignore-signal=HUP,CHLD bin/armtrace top --symfs "$ROOT" "$ETM" >out & } &&
	soon has_lines 1 pids && kill -HUP $! && echo >go && wait $! && says out quicksort
'

check 'a profile that can be made of no binary is refused once' '
	exits 1 armtrace profile -f lcov --symfs "$DATA/spe/root" "$DATA/spe/cpu-context/perf.data" 2>err &&
	grep -c "coverage needs instruction trace" err | is 1
'
finish
