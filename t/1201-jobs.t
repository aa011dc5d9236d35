#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

CS=$DATA/coresight ROOT=$DATA/coresight/root ETM=$DATA/coresight/etm4-percpu/perf.data

# agrees 'JOB OPTIONS' WORD...: the split run gives the output and status of the whole one.
agrees() {
	split=$1
	shift
	armtrace "$@" >whole
	# shellcheck disable=SC2086 # it holds several words
	exits $? armtrace $split "$@" >out && same out <whole
}

check 'the shards of a capture give the unsplit result, also when some are empty' '
	mkdir tmp && export TMPDIR=$PWD/tmp &&
	agrees "-j 2 --shards 2" top --symfs "$ROOT" "$ETM" && test -s out &&
	agrees "--shards 3" top --symfs "$ROOT" "$CS/snapshot/perf.data" && test -s out &&
	agrees "--shards 2" profile -f autofdo --symfs "$ROOT" "$ETM" && test -s out &&
	agrees "-j 2 --shards 3" cover --symfs "$ROOT" "$ETM" && test -s out &&
	agrees "--shards 2" sharing --symfs "$DATA/spe/root" "$DATA/spe/cpu-context/perf.data" && test -s out &&
	rmdir tmp
'

# gives_reason 'JOB OPTIONS' WORD...: the split run fails with the message of the whole one.
gives_reason() {
	split=$1
	shift
	# shellcheck disable=SC2086 # it holds several words
	exits 1 armtrace "$@" 2>want && says want "nothing is left" && exits 1 armtrace $split "$@" 2>err && same want <err
}

check 'jobs that all have nothing left say why, but one that has rows is enough' '
	gives_reason "--shards 3" top --time 1,2 --symfs "$ROOT" "$ETM" &&
	gives_reason "--shards 2" top --tid 7 --symfs "$ROOT" "$ETM" &&
	gives_reason "--shards 2" cover --time 1,2 --symfs "$ROOT" "$ETM" &&
	gives_reason "--resume kept" stacks --tid 7 --symfs "$ROOT" "$ETM" &&
	gives_reason "--shards 2" sharing --line 0x40 --symfs "$DATA/spe/root" "$DATA/spe/cpu-context/perf.data" &&
	agrees "--shards 4" top --time 27727.30399, --symfs "$ROOT" "$ETM" && says out demo &&
	agrees "--shards 2" branches --where "op == \"load\"" --symfs "$DATA/spe/root" "$DATA/spe/cpu-context/perf.data"
'

check '-j on one capture is threads, and no job here needs GNU parallel' '
	armtrace -n -j 3 top "$ETM" >out && says out "cs-decode --count -j 3" && ! grep parallel out &&
	mkdir bin && printf "#!/bin/sh\nexit 1\n" >bin/parallel && chmod +x bin/parallel && PATH=$PWD/bin:$PATH &&
	agrees "-j 2" top --symfs "$ROOT" "$ETM" && test -s out &&
	agrees "-j 999" stacks --symfs "$ROOT" "$ETM" && test -s out &&
	agrees "-j 2" mem "$DATA/spe/cpu-context/perf.data" && test -s out &&
	agrees "-j 2" top --symfs "$ROOT" "$ETM" "$ETM" && test -s out
'

check 'jobs name their captures as the plain run does, also those in archives' '
	for kind in "$ETM" "$DATA/spe/cpu-context/perf.data"; do
		cat "$kind" >a && cp a b && cp a c && tar -cf two.tar b c && tar -cf one.tar c &&
		agrees "-j 2" top --by capture --symfs "$ROOT" a two.tar one.tar && says out two.tar/b one.tar &&
		agrees "--shards 2" top --by capture --symfs "$ROOT" a b &&
		agrees "--shards 2" top --by capture --symfs "$ROOT" two.tar || exit
	done
'

check 'stacks are split by file only' '
	agrees "-j 2" stacks --symfs "$ROOT" "$ETM" "$CS/kcore/perf.data" "$ETM" && test -s out &&
	armtrace -n -j 2 stacks "$ETM" >out && ! grep shard out
'

check 'a shard with nothing usable fails the run only if all are so' '
	mkcapture <<-EOF &&
		image /bin/app 0x400000
		main: nop; b main
		trace
		start main; atoms E9
		trace
		start 0x900000; atoms E9
	EOF
	agrees "--shards 2" top --symfs root perf.data && says out main &&
	export TMPDIR=$PWD &&
	agrees "--shards 2" top perf.data &&
	exits 1 armtrace --shards 2 top perf.data 2>err && says err image-missing &&
	exits 1 armtrace --shards 2 profile -f llvm perf.data &&
	exits 1 armtrace --shards 2 top --strict --symfs root perf.data &&
	agrees "--shards 2" top --symfs root "$ETM" perf.data && says out main
'

check 'a run that fails still gives what the unsplit one gives' '
	echo text >bad && export TMPDIR=$PWD &&
	agrees "-j 2" stacks --symfs "$ROOT" "$ETM" bad "$CS/kcore/perf.data" && test -s out &&
	agrees "--shards 2" top --strict --symfs "$ROOT" "$CS/ete-truncated/perf.data" && test -s out
'

check 'a failed job is named and fails the run, and only it runs again' '
	cp "$ETM" a && cp "$ETM" b && armtrace top --symfs "$ROOT" a b >want && echo text >b &&
	exits 1 env TMPDIR="$PWD" armtrace -j 2 top --symfs "$ROOT" a b 2>err &&
	says err "job 2 failed: b" "--resume $PWD/armtrace." && ! grep "job 1" err &&
	kept=$(echo armtrace.*) && cp "$ETM" b && touch before &&
	armtrace -j 2 top --symfs "$ROOT" --coresight --resume "$kept" a b | same want &&
	test "$(find "$kept" -type f -size +0 -newer before | wc -l)" = 1 &&
	echo ruined >a && touch -d 2001-01-01 a &&
	exits 1 armtrace -j 2 top --symfs "$ROOT" --coresight --resume "$kept" a b 2>err && says err "job 1 failed: a"
'

check 'a kept result is not used for another question' '
	armtrace top --symfs "$ROOT" --resume kept "$ETM" >/dev/null &&
	agrees "--resume kept" top --by cpu --symfs "$ROOT" "$ETM"
'

check_with parallel 'odd names survive, and -n prints a command that does the same' '
	name="a'\''b {} {1} \$(touch hit)
.csv" && cp "$ETM" "$name" &&
	armtrace top --symfs "$ROOT" "$name" >want &&
	armtrace -j 2 top --symfs "$ROOT" --resume "r$name" "$name" | same want &&
	armtrace -n --shards 2 top --symfs "$ROOT" "$name" | sh | same want && test ! -e hit
'

# Starts an sshd of our own on a free port of loopback, for which "node" is a name in ./config.
start_sshd() {
	ssh-keygen -q -t ed25519 -N '' -f host-key && ssh-keygen -q -t ed25519 -N '' -f key || return
	port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	cat >sshd-config <<-EOF
		ListenAddress 127.0.0.1:$port
		HostKey $PWD/host-key
		AuthorizedKeysFile $PWD/key.pub
		PasswordAuthentication no
		StrictModes no
		PidFile none
		SetEnv HOME=$PWD
	EOF
	cat >config <<-EOF
		Host node
		HostName 127.0.0.1
		Port $port
		IdentityFile $PWD/key
		IdentitiesOnly yes
		IdentityAgent none
		UserKnownHostsFile $PWD/known
		BatchMode yes
	EOF
	echo "[127.0.0.1]:$port $(cat host-key.pub)" >known
	"$SSHD" -D -e -f sshd-config 2>sshd.log &
	# shellcheck disable=SC2064 # the ID is known now
	trap "kill $!" EXIT
	for _ in $(seq 100); do
		grep -q listening sshd.log && return
		sleep 0.1
	done
	cat sshd.log
	return 1
}

SSHD=$(PATH=$PATH:/usr/sbin command -v sshd)
name='--hosts runs the jobs through ssh'
if [ -z "$SSHD" ]; then
	skip "$name" 'no sshd'
elif [ "$(id -u)" = 0 ] && ! mkdir -p /run/sshd; then
	# Its service makes that empty folder, but no service runs in a container.
	skip "$name" 'sshd needs /run/sshd when root runs it'
else
	check_with 'parallel ssh ssh-keygen' "$name" '
		start_sshd && export PARALLEL_SSH="ssh -F $PWD/config" && cp "$ETM" "my trace" &&
		agrees "-j 2 --hosts node" top --symfs "$ROOT" "my trace" && test -s out &&
		test "$(grep -c "Accepted publickey" sshd.log)" -ge 2 &&
		agrees "-j 2 --hosts node" stacks --symfs "$ROOT" "my trace" "$ETM" && test -s out &&
		exits 1 armtrace -j 2 --hosts node stacks --symfs "$ROOT" --resume kept "$ETM" absent 2>err &&
		says err "job 2 failed: absent" &&
		cp "$ETM" absent && agrees "--hosts node --resume kept" stacks --symfs "$ROOT" "$ETM" absent &&
		logins=$(grep -c "Accepted publickey" sshd.log) &&
		agrees "--hosts node --resume kept" stacks --symfs "$ROOT" "$ETM" absent &&
		test "$(grep -c "Accepted publickey" sshd.log)" = "$logins" &&
		exits 2 armtrace -j 2 --hosts node top --by "1 +" "$ETM"
	'
fi
finish
