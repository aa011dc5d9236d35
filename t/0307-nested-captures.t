#!/bin/sh
# shellcheck disable=SC2016,SC2119
# Captures under any compression, in archives within archives, and in folders.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

ROW=0,0x400000,0x40000c
(cd "$SCRATCH" && echo "trace; start main; atoms E" | record)
CAPTURE=$SCRATCH/perf.data

# decodes N FILE...: the files hold N captures, each of which gives its row.
decodes() {
	yes $ROW | head -n "$1" >want && shift &&
		cs-split --strict "$@" >stream && ranges --symfs "$SCRATCH/root" <stream | same want
}

for packer in gzip xz bzip2 lz4 'lz4 -l'; do
	check_with "${packer% *}" "$packer: a file, a pipe, a tar, a bare buffer, and layers of it" '
		$packer -c <"$CAPTURE" >f && decodes 1 f && cat f | decodes 1 &&
		zstd <f | zstd | $packer -c | gzip >layers && decodes 1 layers &&
		tar -c f layers | $packer -c >both && decodes 2 both &&
		spe-decode --raw "$DATA/spe/raw/spe.raw" | rows spe pc >want && test -s want &&
		$packer -c <"$DATA/spe/raw/spe.raw" | spe-decode --raw | rows spe pc | same want
	'
done

check 'compressed data that is cut short gives the rows before the cut, and fails' '
	gzip <"$DATA/spe/cpu-context/perf.data" | head -c -3000 >cut.gz &&
	exits 1 spe-decode cut.gz >stream 2>err && says err unfinished "gzip data is cut short" &&
	[ "$(rows spe pc <stream 2>/dev/null | wc -l)" -gt 1000 ]
'

check 'compression without end is refused' '
	cp "$CAPTURE" f && for i in $(seq 12); do gzip <f | bzip2 >g && mv g f || exit; done &&
	exits 1 cs-split f >stream 2>err && says err "16 times"
'

check 'compressed binaries and files of a snapshot serve as the plain ones' '
	cp -r "$CAPTURE" "$SCRATCH/root" . && xz root/bin/app && tar -c perf.data root | cs-split | ranges >got && echo $ROW | same got &&
	mksnapshot s && cs-split s | ranges >want && gzip -r s && cs-split s | ranges | same want &&
	tar -c s | cs-split | ranges | same want
'

check 'archives within archives, whatever they are called, down to a depth that is told' '
	cp "$CAPTURE" top && cp top f && for i in $(seq 33); do tar -cf g f && mv g f || exit; [ $i != 20 ] || cp f twenty; done &&
	zip -q z twenty top && decodes 2 z.zip &&
	tar -cf deep top f && cs-split deep | found member-unread,loss &&
	exits 1 cs-split --strict deep >stream 2>err && says err "f/f/f" "too many other archives"
'

check 'a member that may hold a capture and cannot be read is a loss' '
	cp "$CAPTURE" good && gzip <good | head -c 40 >cut.gz && printf "7z\274\257 more" >x.7z && tar -c good | head -c 600 >cut.tar &&
	for member in cut.gz x.7z cut.tar; do
		tar -c $member good | exits 1 cs-split --strict >stream 2>err &&
		rows finding code,text <stream 2>/dev/null | grep -q "^member-unread,.*$member" || exit
	done
'

check 'a folder gives each capture in it once, by name, as if they were the operands' '
	mkdir -p day/data day/.hidden && cp "$CAPTURE" day/b && gzip <day/b >day/a.gz && cp day/b day/data/c && cp day/b day/.hidden/d &&
	ln -s b day/latest && ln -s "$CAPTURE" day/outside && echo notes >day/notes && mkfifo day/fifo &&
	tar -cf day/symbols.tar -C "$SCRATCH" root && tar -cf day/more.tar -C day b &&
	decodes 5 day && rows capture name <stream >got && printf "day/%s\n" a.gz b data/c more.tar outside | same got &&
	[ "$(trace-info --kind day)" = coresight ]
'

check '--resume notices a capture that joins a folder' '
	mkdir "d[1]" && cp "$CAPTURE" "d[1]/a" && set -- top -f csv --by dso --resume kept --symfs "$SCRATCH/root" "d[1]" &&
	armtrace "$@" | grep -q ,3, && cp "$CAPTURE" "d[1]/b" && armtrace "$@" | grep -q ,6,
'
finish
