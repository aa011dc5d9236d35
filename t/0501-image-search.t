#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"
. "${0%/*}/image.sh"

# app [SETTING...]: a capture of $APP, with the program under root/.
app() {
	mkcapture "$@" <<-EOF
		image ${APP:-/opt/app} 0x400000 ${IMAGE-}
		main: nop 2; bl work; b main
		work: ret
		trace
		start main; atoms E E; addr main+12; atoms E
	EOF
}

# Another build of the same path, under other/.
other_build() {
	mkcapture -o other.data -r other <<-EOF
		image ${APP:-/opt/app} 0x400000 $*
		main: nop 2; bl work; b main
		work: ret; nop
	EOF
}

decodes() {
	decode "$@" && ranges start,insns >out && printf '0x400000,3\n0x400010,1\n0x40000c,1\n' | same out
}

names_main() {
	trace-sym flow | trace-filter --first 1 'kind == "range"' | trace-fmt -f csv -F sym >out && printf 'sym\nmain\n' | same out
}

check 'a symfs gives the code, and rows say where it was found' '
	app && decodes --symfs root && same err </dev/null && raised &&
	ranges dso,build_id,off,image | sed 1q >out && echo "/opt/app,$(id_of root/opt/app),0x1000,$PWD/root/opt/app" | same out &&
	mkdir elsewhere && mv flow elsewhere && cd elsewhere && names_main
'

check 'a miss lists the path, the build ID and the places tried' '
	app && mkdir empty more && exits 1 decode --symfs empty --symdir more && raised image-missing:loss &&
	says err "$(id_of root/opt/app)" "$PWD/empty/opt/app" "$PWD/more" "$HOME/.debug/.build-id/" "armtrace pack"
'

check 'a symdir is searched by build ID, past other builds and odd files' '
	app && other_build && mkdir -p dir/a/b && mv root/opt/app dir/a/b/renamed && mv other/opt/app dir/app &&
	mkfifo dir/fifo && ln -s .. dir/a/loop && decodes --symdir dir && raised
'

check 'the build-ID cache is used, in its new layout and its old one' '
	app && export HOME="$PWD/home" && install -D root/opt/app "$(in_cache root/opt/app "$HOME/.debug" /elf)" && decodes &&
	rm -r home && install -D root/opt/app "$(in_cache root/opt/app cache "")" && export PERF_BUILDID_DIR=cache && decodes
'

check 'a short build ID matches its padded form, in a cache too' '
	short=00112233445566778899aabbccddeeff && IMAGE=build-id=$short && app format=simpleperf && decodes --symfs root && raised &&
	install -D root/opt/app "$(in_cache root/opt/app cache /elf)" && export PERF_BUILDID_DIR=cache && decodes
'

check 'the output of perf archive is a source of images, for later stages too' '
	app && id=$(id_of root/opt/app) && install -D root/opt/app "pack/opt/app/$id/elf" &&
	link=$(in_cache root/opt/app pack "") && mkdir -p "${link%/*}" && ln -s "../../opt/app/$id" "$link" &&
	tar -cjf perf.data.tar.bz2 -C pack . && rm -r root &&
	decodes --symdir perf.data.tar.bz2 && names_main && decodes --symfs perf.data.tar.bz2 && decodes --symfs pack &&
	head -c 200 perf.data.tar.bz2 >cut && exits 1 decode --symdir cut && says err cut
'

# zip_of ARCHIVE PATH...: a zip that keeps symbolic links, and marks its names as UTF-8.
zip_of() {
	/usr/bin/python3 -X utf8 -c 'import os, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as z:
    for path in sys.argv[2:]:
        entry = zipfile.ZipInfo(path)
        entry.external_attr = os.lstat(path).st_mode << 16
        z.writestr(entry, os.readlink(path) if os.path.islink(path) else open(path, "rb").read())' "$@"
}

# serves OPTION ARCHIVE: the decoder finds the program in it, and a later stage finds it again.
serves() {
	decodes "$1" "$2" && names_main && ranges image | sort -u >out && echo "$PWD/$2" | same out
}

check 'the names in a zip of binaries are read in any locale' '
	app && mv root débogage && zip_of a.zip débogage/opt/app &&
	for LC_ALL in C C.UTF-8; do serves --symdir a.zip && serves --symfs a.zip || exit; done
'

check 'links in an archive are followed: hard, relative, absolute, in chains and to folders' '
	IMAGE=build-id= && app && other_build && mkdir -p root/usr/v1 root/etc root/a/opt && mv root/opt/app root/usr/v1/app-1.2 &&
	cp other/opt/app root/a/opt && ln -s /usr/v1/app-1.2 root/etc/choice && ln -s usr/v1 root/lib &&
	for link in "root/usr/v1/app-1.2" "-s ../usr/v1/app-1.2" "-s /usr/v1/app-1.2" "-s ../etc/choice" "-s ../lib/../v1/app-1.2"; do
		ln -f $link root/opt/app && tar -cf top.tar -C root . && tar -czf leading.tgz root && tar -cf more.tar perf.data ./root &&
		serves --symfs top.tar && serves --symfs leading.tgz && serves --symfs more.tar && serves --symdir top.tar || exit
	done &&
	rm -r root/opt && mv root/usr/v1/app-1.2 root/usr/v1/app && for target in usr/v1 /usr/v1/ lib; do
		ln -sfn $target root/opt && tar -cf top.tar -C root . && zip_of leading.zip root/opt root/lib root/usr/v1/app root/a/opt/app &&
		serves --symfs top.tar && serves --symfs leading.zip || exit
	done
'

check 'no link leads out of an archive, and a loop is no file' '
	IMAGE=build-id= && app && mv root/opt/app real && cp real root/real &&
	for target in "$PWD/real" ../../real app ../opt/app/x; do
		ln -sfn "$target" root/opt/app && tar -cf a.tar -C root . &&
		exits 1 decode --symfs a.tar && raised image-missing:loss || exit
	done
'

check 'in a symdir archive a file may lie at any depth, but in a symfs archive it may not' '
	IMAGE=build-id= && app && other_build && mkdir -p dir/a/b dir/c/d && mv root/opt/app dir/a/b && tar -cf a.tar dir &&
	serves --symdir a.tar && exits 1 decode --symfs a.tar &&
	cp other/opt/app dir/c/d && tar -cf a.tar dir && exits 1 decode --symdir a.tar && says err "which differ"
'

check 'a symfs archive gives Android packages too' '
	APP=/app/base.apk && IMAGE="flat" && app && decodes --symfs root && tar -cf a.tar root && decodes --symfs a.tar
'

check 'and the text of source files, for later stages too' '
	CAPTURE=$DATA/coresight/etm4-basic/perf.data && decode --symfs "$DATA/coresight/root" &&
	trace-sym --source flow | trace-fmt -f csv -F source_text >want && says want sys_exit && tar -cf a.tar -C "$DATA/coresight" root &&
	decode --symfs a.tar && trace-sym --source flow | trace-fmt -f csv -F source_text | same want
'

check 'an archive is unpacked once, however many captures there are' '
	app && tar -czf a.tgz root && cs-split perf.data perf.data perf.data | cs-idmap >chunks &&
	ARMTRACE_FILE_LOG=3 cs-decode --symfs a.tgz chunks 3>log >flow && [ "$(tr "\0" "\n" <log | grep -cx "$PWD/a.tgz")" = 1 ]
'

check 'a file that is no archive is refused, and so is an archive that is cut' '
	app && gzip -k root/opt/app && for file in root/opt/app root/opt/app.gz; do
		exits 1 decode --symdir $file && says err "neither a folder nor an archive" || exit
	done &&
	tar -c root | head -c 3000 >part.tar && exits 1 decode --symfs part.tar && says err part.tar "inside root/opt/app"
'

check 'binaries packed with the capture need no option, and have no image' '
	app && tar -cf all.tar perf.data root && rm -r root && CAPTURE=all.tar && decodes && names_main &&
	ranges image | tr -d "\"" | sort -u >out && echo | same out
'

check 'each capture of a stream has its own carried files' '
	for name in first second; do
		printf "image /opt/app 0x400000 build-id=\n%s: b %s\ntrace\nstart %s; atoms E\n" $name $name $name | mkcapture &&
		tar -cf $name.tar perf.data root || exit 1
	done &&
	cs-split first.tar second.tar | cs-idmap | cs-decode | trace-sym >flow && ranges sym >out && printf "first\nsecond\n" | same out
'

check 'another build is refused, and both IDs are shown' '
	app && other_build && exits 1 decode --symfs other && raised image-mismatch:loss &&
	says err "$(id_of root/opt/app)" "$(id_of other/opt/app)" --ignore-build-id &&
	exits 1 decode --image other/opt/app && raised image-mismatch:loss
'

check '--ignore-build-id takes it, with a warning, unless the right one is there' '
	app && other_build && decodes --symfs other --ignore-build-id && raised image-mismatch:skew && names_main &&
	decodes --symfs other --symdir root --ignore-build-id && raised
'

check 'another build is not laid over a map either' '
	app && other_build && decodes --symfs root --image other/opt/app@0x400000 && raised image-mismatch:skew &&
	ranges dso | sort -u >out && echo /opt/app | same out
'

check 'a file for another architecture is refused, even without build IDs' '
	IMAGE=build-id= && app && other_build arch=x86-64 && exits 1 decode --symfs other && raised image-mismatch:loss && says err "not for Arm" &&
	exits 1 decode --image other/opt/app && says err image-mismatch &&
	app arch=armv7l && exits 1 decode --symfs root && says err 32-bit
'

check 'without a build ID a file is used with a note, unless two could be meant' '
	IMAGE=build-id= && app && decodes --symfs root && raised image-unverified:note && decodes --image root/opt/app &&
	other_build && mkdir -p dir/a dir/b && cp root/opt/app dir/a && decodes --symdir dir &&
	cp other/opt/app dir/b && exits 1 decode --symdir dir && says err "which differ"
'

check 'a host file is used if its build ID matches, and never otherwise' '
	APP=$PWD/app && app && other_build && cp "root$APP" app && decodes && raised &&
	cp "other$APP" app && exits 1 decode --ignore-build-id && raised image-mismatch:loss
'

check 'without an ID it must be for Arm, and no symfs must be given' '
	APP=$PWD/app && IMAGE=build-id= && app && cp "root$APP" app && decodes && raised image-host:note image-unverified:note &&
	says err image-host && mkdir empty && exits 1 decode --symfs empty &&
	other_build arch=x86-64 && cp "other$APP" app && exits 1 decode && raised image-missing:loss
'

check 'a FIFO, a folder or a path that climbs out is not opened' '
	app && mkdir -p fifo/opt folder/opt/app && mkfifo fifo/opt/app &&
	exits 1 decode --symfs fifo && says err "not a regular file" && exits 1 decode --symfs folder &&
	exits 1 decode --image fifo/opt/app && says err "not a regular file" &&
	cp root/opt/app outside && printf "map /../outside 0x400000 4096 pgoff=4096\ntrace\nstart 0x400000; atoms E\n" | mkcapture &&
	exits 1 decode --symfs root && raised image-missing:loss
'

check 'a deleted file is looked for under its old name' '
	app && printf "map \"/opt/app (deleted)\" 0x400000 4096 pgoff=4096\ntrace\nstart 0x400000; atoms E\n" | mkcapture &&
	decode --symfs root && names_main
'

check 'a file that ends before the code says so' '
	app && printf "map /opt/app 0x400000 0x20000\ntrace\nstart 0x410000; atoms E\n" | mkcapture &&
	exits 1 decode --symfs root && says err image-no-code "cut short"
'

check_with aarch64-linux-gnu-objcopy 'a debug file has no code, and a stripped file has' '
	CAPTURE=$DATA/coresight/etm4-basic/perf.data &&
	demo=$DATA/coresight/root$(cs-split "$CAPTURE" | trace-fmt -f csv -t map -F dso | grep usr/bin) && mkdir dir &&
	aarch64-linux-gnu-objcopy --only-keep-debug "$demo" dir/a && exits 1 decode --symdir dir && raised image-no-code:loss &&
	aarch64-linux-gnu-objcopy --strip-all "$demo" dir/b && decode --symdir dir && raised &&
	trace-sym --symdir dir flow >named && mv named flow && ranges line | grep -q "\.c:"
'

check 'the vDSO comes from the cache' '
	APP="/[vdso]" && app && file="root/[vdso]" && mkcapture <<-EOF &&
		map [vdso] 0x400000 4096 pgoff=4096 build-id=$(id_of "$file")
		trace
		start 0x400000; atoms E E; addr 0x40000c; atoms E
	EOF
	exits 1 decode && raised vdso-missing:loss &&
	install -D "$file" "$(in_cache "$file" cache /vdso)" && export PERF_BUILDID_DIR=cache && decodes && names_main
'

check 'generated code is a gap with a name, or decodes from a dump' '
	mkcapture <<-EOF &&
		image /code 0x7000 flat no-map
		b 0x7000
		map //anon 0x7000 4096
		trace
		start 0x7000; atoms E
	EOF
	exits 1 decode && raised jit-code:loss && echo "7000 4 jitted" >perf-100.map &&
	exits 1 trace-sym --image perf-100.map flow >named && exits 1 trace-fmt -f csv -F kind,sym named >out && says out gap,jitted &&
	decode --image root/code@0x7000 && ranges start >out && echo 0x7000 | same out
'

check 'an address in no map names its exception level' '
	printf "map /a 0x1000 1\ntrace\nstart 0x9000 el=3; atoms E\n" | mkcapture && exits 1 decode && raised unmapped:loss && says err EL3 0x9000
'

bare() {
	cs-split --raw perf.data | cs-idmap --unit cortex-a53 | cs-decode "$@" >flow 2>err
}

check 'a bare buffer decodes from an ELF file, where it was linked or where it is put' '
	app format=bare && bare --image root/opt/app && same err </dev/null && names_main &&
	mkcapture -o other.data -r other <<-EOF &&
		image /low@er 0x8000
		main: nop 2; bl work; b main
		work: ret
	EOF
	first=$(readelf -lW other/low@er | awk "/LOAD/ { print \$3; exit }") &&
	bare --image "other/low@er@$((first + 0x400000 - 0x8000))" && names_main
'

check 'or from bytes, whose wrong or odd address is explained' '
	IMAGE=flat && app format=bare && bare --image root/opt/app@0x400000 && ranges start,off | sed 1q >out && echo 0x400000,0x0 | same out &&
	exits 1 bare --image root/opt/app@0x800000 && raised image-base:stop && says err 0x400000 0x800000..0x800013 &&
	exits 1 bare --image root/opt/app@0x400001 && says err image-base odd &&
	exits 1 bare --image root/opt/app && says err image-base "has no address" &&
	exits 1 bare && says err image-missing --image &&
	exits 1 bare --image root/opt/app@main && says err "no address"
'

check 'of many missing files, those missed most are named and the rest are summed' '
	for n in $(seq 23); do echo "map /lib/$n $((n * 4096)) 4096"; done >script &&
	{ echo trace && for n in $(seq 23) 23; do echo "start $((n * 4096)); atoms E"; done; } >>script && mkcapture <script &&
	exits 1 decode && trace-fmt -f csv -t finding -F code,source,count flow 2>/dev/null | grep image-missing >out &&
	[ "$(wc -l <out)" -eq 21 ] && says out image-missing,,3 image-missing,/lib/23,2
'

check 'a TMPDIR that cannot hold the carried files is a clear failure' '
	app && tar -cf all.tar perf.data root && cs-split all.tar | cs-idmap >chunks &&
	exits 1 env TMPDIR=/nonexistent cs-decode chunks >flow 2>err && says err TMPDIR
'

check 'an image that shrinks while it is decoded is a failure, not a crash' '
	mkcapture <<-EOF &&
		image /opt/app 0x400000
		main: b main; org 0x480000
		far: b far
		trace
		start main; atoms E
		trace
		start far; atoms E
	EOF
	cs-split perf.data | cs-idmap | trace-fmt -f jsonl >all && cut=$(grep -n "\"chunk\"" all | sed -n "2s/:.*//p") &&
	{
		sed "$cut,\$d" all
		tries=0
		until grep -qa range flow || [ $((tries += 1)) -gt 200 ]; do sleep 0.1; done
		: >root/opt/app
		sed -n "$cut,\$p" all
	} | trace-cat | exits 1 cs-decode --symfs root >flow 2>err && says err "app shrank"
'
finish
