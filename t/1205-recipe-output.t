#!/bin/sh
# shellcheck disable=SC2016
# -o writes a file whole or not at all, and never over a capture.
. "${0%/*}/lib.sh"

ROOT=$DATA/coresight/root ETM=$DATA/coresight/etm4-percpu/perf.data

stacks() {
	armtrace stacks --symfs "$ROOT" "$@"
}

# refused FILE WORD...: with -o FILE, armtrace is status 2 and the file is untouched.
refused() {
	file=$1
	shift
	cp "$file" before && exits 2 armtrace -o "$file" "$@" 2>err && says err "will not write to $file" &&
		cmp before "$file"
}

check 'a run that fails leaves an earlier result, or no file' '
	mkdir to && echo earlier >to/old && echo text >bad && export TMPDIR=$PWD &&
	for jobs in 1 2; do
		exits 1 stacks -j $jobs -o to/old "$ETM" bad && exits 1 stacks -j $jobs -o to/new "$ETM" bad || exit
	done &&
	(ulimit -f 1 && exits 1 armtrace list --symfs "$ROOT" -o to/old "$ETM") &&
	echo earlier | same to/old && test "$(ls -A to)" = old
'

check 'a result keeps the mode and the links of the file that it replaces' '
	stacks "$ETM" >want && mkdir to && echo earlier >to/real && chmod 640 to/real &&
	ln -s real to/link && ln -s new to/dangling &&
	stacks -o to/link "$ETM" && test -L to/link && same want <to/real && test "$(stat -c %a to/real)" = 640 &&
	(umask 002 && stacks -o to/dangling "$ETM") && same want <to/new && test "$(stat -c %a to/new)" = 664
'

check '-o takes standard output, a device and a FIFO' '
	stacks "$ETM" >want &&
	stacks -o - "$ETM" | same want && test ! -e ./- &&
	stacks -o /dev/stdout "$ETM" | same want &&
	echo first >log && stacks -o /dev/stdout "$ETM" >>log && { echo first && cat want; } | same log &&
	stacks -o /dev/null "$ETM" && test -c /dev/null &&
	mkfifo fifo && { cat fifo >out & } && stacks -o fifo "$ETM" && wait && test -p fifo && same want <out
'

check 'a file that cannot be made is a failure before any work' '
	exits 1 stacks -o absent/result "$ETM" 2>err && says err "cannot write to absent/result" &&
	exits 1 stacks -o . "$ETM" 2>err && says err "cannot write to ."
'

check '-o refuses an input, by any name' '
	echo text >in && ln in hard && ln -s in soft &&
	refused in top in && refused hard top "$ETM" in && refused soft info ./in && refused in top <in &&
	refused in top --image in@0x1000 "$ETM" && refused in -n cover in
'

check '-o refuses any capture, and any binary' '
	cp "$ETM" a.data && zstd -q a.data && gzip -k a.data && tar -cf a.tar a.data && head -c 20 a.data >cut &&
	cp "$DATA/spe/raw/spe.raw" "$ROOT/usr/bin/demo" . &&
	for file in a.data a.data.zst a.data.gz a.tar cut spe.raw demo; do
		refused $file top --symfs "$ROOT" "$ETM" && refused $file cover --symfs "$ROOT" "$ETM" || exit
	done
'

check '-o refuses the parts of a capture that is a folder, but not a result beside them' '
	mksnapshot snap &&
	cp -RL "$DATA/coresight/kcore/perf.data" kernel && chmod -R u+w kernel &&
	find snap kernel -type f >parts && says parts snapshot.ini kallsyms &&
	while read -r part; do refused "$part" list snap || exit; done <parts &&
	armtrace list -o snap/result snap && armtrace list -o snap/result snap
'
finish
