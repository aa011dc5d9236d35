#!/bin/sh
# shellcheck disable=SC2016
# Captures that are archived or compressed.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

check 'a blank stretch of a copied capture reads back as it was' '
	{ head -c 600000 /dev/zero && cat "$DATA/spe/raw/spe.raw" && head -c 600000 /dev/zero; } >in &&
	account "[sources]" --raw --spe in >want && zstd -q in && account "[sources]" --raw --spe in.zst | same want
'

check 'a tar of the oldest form, which has no magic' '
	mksnapshot s && cs-split s | ranges >want && test -s want && tar -c --format=v7 s | cs-split | ranges | same want
'

check 'a tar that is cut between two members gives those before, and fails' '
	echo "trace; start main; atoms E" | record && tar -cf whole.tar -b 1 perf.data root && head -c -1024 whole.tar >cut.tar &&
	cs-split whole.tar >stream && gzip -k cut.tar && zstd -q cut.tar &&
	for file in cut.tar cut.tar.gz cut.tar.zst; do
		exits 1 cs-split $file >stream 2>err && says err unfinished &&
		exits 1 ranges <stream >got && echo 0,0x400000,0x40000c | same got || exit
	done
'

check 'a link to a folder is followed within an archive, and a loop of links is no file' '
	mksnapshot s && cs-split s | ranges >want && test -s want && mv s/mem s/real && ln -s real s/mem &&
	tar -c s | cs-split | ranges | same want &&
	ln -sfn mem/x s/mem && tar -c s | cs-split | found image-missing,loss
'

check 'a hard link in an archive is a capture, and a symbolic one is not' '
	echo "trace; start main; atoms E" | record && ln perf.data again.data && ln -s perf.data latest &&
	tar -c perf.data again.data latest | cs-split | rows capture name >got && printf "perf.data\nagain.data\n" | same got
'

check 'an error starts with the name of the capture once, whatever that is' '
	exits 1 cs-split absent >stream 2>err && echo "cs-split: absent: No such file or directory" | same err &&
	cp "$DATA/coresight/ptm/perf.data" this && exits 1 cs-split --raw this >stream 2>err && says err "cs-split: this: this is a perf.data" &&
	printf "\050\265\057\375\000\260\001\000\000" >in && exits 1 cs-split in >stream 2>err && says err "cs-split: in: the zstd window"
'

check 'a damaged member is not taken for another format because of its name' '
	head -c 5000 /dev/urandom >Unrecognized && tar -c Unrecognized | head -c 2000 | exits 1 cs-split >stream 2>err && says err unfinished &&
	gzip -c Unrecognized | exits 1 cs-split >stream 2>err && says err not-a-capture "It is no perf.data"
'

check 'an archive that passes a limit fails, although a capture came before' '
	tar -c -b 1 -C "$DATA/coresight/ptm" perf.data | head -c -1024 >start && tar -c -b 1 --no-recursion . | head -c 512 >member &&
	/usr/bin/python3 -c "import sys; sys.stdout.buffer.write(open(\"member\", \"rb\").read() * 100001)" | cat start - >a.tar &&
	exits 1 cs-split a.tar >stream 2>err && says err "100000 members"
'

# runs SETTING...: folders a, b and c, each with a capture of a build of its own, and a file that it never maps.
runs() {
	for run in a b c; do
		mkdir $run && (cd $run && echo "trace; start main; atoms E; image /bin/$run 0x500000; nop" | record "$@") &&
			cp "$DATA/coresight/root/usr/bin/demo" $run/root/unused || return
	done
}

check 'each capture of an archive takes along its own files, and only those that it maps' '
	runs && tar -c a b c | cs-split >stream && rows memory name <stream | sort | uniq -c | xargs >got &&
	echo 1 root/bin/a 3 root/bin/app 1 root/bin/b 1 root/bin/c | same got &&
	ranges <stream | uniq -c | xargs >got && echo 3 0,0x400000,0x40000c | same got
'

check 'a capture takes from the folder of another what its own lacks' '
	runs && rm b/root/bin/app c/root/bin/app && tar -c a b c | cs-split >stream &&
	rows memory name <stream | grep app | xargs >got && echo root/bin/app a/root/bin/app a/root/bin/app | same got &&
	ranges <stream | uniq -c | xargs >got && echo 3 0,0x400000,0x40000c | same got
'

check 'a binary is taken along by its build ID under any name, and just one copy of it' '
	cp "$DATA/coresight/etm4-basic/perf.data" . && mkdir store &&
	for name in x y z; do cp "$DATA/coresight/root/usr/bin/demo" store/$name; done &&
	tar -c perf.data store/x store/y store/z | cs-split >stream && rows memory name <stream >got && echo store/x | same got &&
	cs-split perf.data | ranges --symfs "$DATA/coresight/root" >want && ranges <stream | same want
'
finish
