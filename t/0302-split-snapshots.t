#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

# decodes PATH...: it gives the three ranges of mksnapshot.
decodes() {
	cs-split "$@" | ranges -j 1 >got &&
		printf '0,0x8000,0x800c\n0,0x8010,0x8014\n0,0x800c,0x8010\n' | same got
}

# refused TEXT...: the snapshot s fails at once with these words.
refused() {
	exits 1 timeout 20 cs-split s >stream 2>err && says err "$@"
}

fresh() {
	rm -rf s && cp -R "$SCRATCH/snapshot" s
}

mksnapshot "$SCRATCH/snapshot"

check 'a snapshot decodes by its folder or its snapshot.ini' '
	fresh && decodes s && decodes s/snapshot.ini && (cd s && decodes snapshot.ini) &&
	cs-split s | rows unit cpu,id,protocol,name,core,buffer,TRCIDR1 >got &&
	echo 0,16,etm4,ETM_0,Cortex-A53,0,0x4100f403 | same got
'

check 'ini files give the same rows however they were saved' '
	for change in "1s/^/\xef\xbb\xbf/; s/\$/\r/" "s/=/ = /; s/^/\t /; s/\$/  /" "1s/^/; saved\n# by hand\n\n/" \
		"s/\$/ ; why/" "s/^[^=]*/\U&/" "/^file\|ini\$/!s/.*/\L&/" "s/=\(.*\)/=\"\1\"/" "s,mem/,.\\\\mem\\\\," \
		"s/^\[\(.*\)\]/[ \1 ]/" "/^\(name\|file\)=/p" "s/0x/0X/"; do
		echo "$change" && fresh && sed -i "$change" s/*.ini && decodes s || exit
	done &&
	fresh && for ini in s/*.ini; do printf %s "$(tr "\n" "\r" <"$ini")" >new && mv new "$ini"; done && decodes s
'

check 'an ambiguous or broken ini file is refused with its line and the cause' '
	fresh && echo TRCIDR2=0x4 >>s/etm.ini && refused etm.ini:10 "two different values" &&
	fresh && echo address=0x9000 >>s/cpu.ini && refused cpu.ini:8 "two different values" &&
	fresh && sed -i s/0x8000/8000h/ s/cpu.ini && refused cpu.ini:7 8000h &&
	fresh && sed -i "s/format=.*/format=other/" s/trace.ini && refused other source_data &&
	fresh && sed -i s/=ETB_0/=ETB_1/\;/^name/s/1/0/ s/trace.ini && refused source_buffers ETM_0 &&
	fresh && sed -i s/ETM4/ETM9/ s/etm.ini && refused ETM9 &&
	fresh && rm s/etm.ini && refused "lacks the device file etm.ini" &&
	fresh && iconv -t UTF-16 s/etm.ini >new && mv new s/etm.ini && refused etm.ini UTF-16 &&
	fresh && sed -i s/1.0/2.0/ s/snapshot.ini && refused newer-format 2.0 &&
	fresh && yes "; long" | head -c 1100000 >>s/etm.ini && refused limit
'

check 'no path leads outside the snapshot, or to a FIFO' '
	fresh && cp s/mem/code.bin outside.bin &&
	for path in ../outside.bin "$PWD/outside.bin" mem/../../outside.bin; do
		fresh && sed -i "s,mem/code.bin,$path," s/cpu.ini && refused outside || exit
	done &&
	fresh && ln -sf "$PWD/outside.bin" s/mem/code.bin && refused "leads outside" &&
	for file in mem/code.bin trace.bin etm.ini snapshot.ini; do
		fresh && rm s/$file && mkfifo s/$file && refused "$file is not a regular file" || exit
	done
'

check 'a dump obeys its offset and length' '
	fresh && printf "offset=4\nlength=8\n" >>s/cpu.ini &&
	cs-split s | rows map cpu,start,end,off,dso,dump >got &&
	echo 0,0x8000,0x8008,0x4,mem/code.bin,true | same got
'

check 'a core may have several sources, and buffers come in the order of the list' '
	fresh && cp s/trace.bin s/second.bin && sed s/ETM_0/ETM_1/ s/etm.ini >s/etm1.ini &&
	sed -i "s/^device1.*/&\ndevice2=etm1.ini\ndevice3=absent.ini/" s/snapshot.ini &&
	sed -i "s/^buffers=/&later,/; s/^ETM_0=.*/&\nETM_1=B\nETM_9=B/" s/trace.ini &&
	printf "cpu_0=ETM_1\n[later]\nname=B\nfile=second.bin\nformat=coresight" >>s/trace.ini &&
	cs-split s >stream && rows unit name,cpu,buffer <stream >got && printf "ETM_0,0,1\nETM_1,0,0\n" | same got &&
	test "$(ranges <stream | wc -l)" = 6
'

check 'a missing dump is a loss; a missing or empty buffer is a stop' '
	fresh && rm s/mem/code.bin && cs-split s | found image-missing,loss &&
	: >s/trace.bin && refused empty-trace &&
	rm s/trace.bin && refused payload-absent trace.bin
'

check 'a snapshot in tar with any compressor decodes, from a path or a pipe' '
	fresh && for packer in "" --zstd --gzip --xz --bzip2; do
		[ -z "$packer" ] || command -v "${packer#--}" >/dev/null || continue
		tar -cf packed $packer s && decodes packed && cat packed | decodes || exit
	done &&
	tar -c -C s . | decodes
'

check 'the files of a snapshot or a --kcore folder may each be compressed' '
	fresh && zstd -q s/trace.bin -o packed && mv packed s/trace.bin && decodes s &&
	fresh && zstd -qr --rm s && decodes s &&
	cp -R "$DATA/coresight/kcore/perf.data" k && chmod -R u+w k && cs-split k | rows memory name,data >want &&
	zstd -qr --rm k && cs-split k | rows memory name,data | same want
'

check 'a zip decodes, whatever its members are called' '
	fresh && mv s "tracé 1" && /usr/bin/python3 -X utf8 -m zipfile -c s.zip "tracé 1" &&
	decodes s.zip && cat s.zip | decodes
'

check 'a capture packed with its binaries decodes with no options' '
	echo "trace; start main; atoms E" | record z && echo 0,0x400000,0x40000c >want &&
	tar -c perf.data -C root bin | cs-split | ranges | same want &&
	mkdir run && zstd -q perf.data -o run/perf.data.zst && cp -R root/bin run && echo notes >run/log &&
	tar -cz run | cs-split >stream && ranges <stream | same want &&
	rows memory name <stream >got && echo bin/app | same got &&
	mv run/bin/app run/bin/app-1.0 && ln -s app-1.0 run/bin/app && tar -c run | cs-split | ranges | same want
'

check 'the archive of binaries inside perf archive --all is opened' '
	echo "trace; start main; atoms E" | record &&
	id=$(cs-split perf.data | rows map build_id) && mkdir -p "cache/bin/app/$id" &&
	cp root/bin/app "cache/bin/app/$id/elf" && tar -czf perf.symbols.tar.gz -C cache . &&
	tar -c perf.data perf.symbols.tar.gz | cs-split | ranges >got && echo 0,0x400000,0x40000c | same got &&
	exits 1 cs-split perf.symbols.tar.gz >stream 2>err && says err not-a-capture --symdir
'

check 'an archive of several captures names each, and keeps their kernels apart' '
	fresh && cp -R "$DATA/coresight/kcore/perf.data" kernel && cp "$DATA/coresight/ptm/perf.data" ptm.data &&
	tar -c kernel ptm.data s | cs-split >stream &&
	rows chunk capture <stream | uniq >got && printf "kernel\nptm.data\ns\n" | same got &&
	test "$(rows memory name <stream | grep -cx kcore_dir/kallsyms)" = 1
'

check 'a path or link in an archive reaches nothing outside it' '
	fresh && mkdir work && cp s/mem/code.bin outside.bin && ln -sf "$PWD/outside.bin" s/mem/code.bin &&
	tar -cPf a.tar s outside.bin --transform "s,^outside.bin,../escaped.bin," &&
	(cd work && cs-split ../a.tar) >stream && found image-missing,loss <stream &&
	! test -e escaped.bin && rmdir work
'

check 'an archive that is cut gives what it has, and fails' '
	tar -c -C "$DATA/coresight/etm4-percpu" perf.data | head -c 35000 | exits 1 cs-split >stream 2>err &&
	says err unfinished archive && test "$(rows chunk id <stream 2>/dev/null | wc -l)" -ge 4
'

check 'an archive of too many members is refused' '
	tar -cf one.tar -b 1 --no-recursion . && head -c 512 one.tar >member &&
	/usr/bin/python3 -c "import sys; sys.stdout.buffer.write(open(\"member\", \"rb\").read() * 100001)" |
		exits 1 cs-split >stream 2>err && says err "100000 members"
'

check 'the files of a buffer are joined, even inside a frame, and each may be compressed' '
	mksnapshot s && cs-split s | ranges >want && test -s want &&
	(cd s && head -c 21 trace.bin >a && tail -c +22 trace.bin | zstd >b.zst && rm trace.bin) &&
	sed -i "s/file=.*/file=a, b/" s/trace.ini && cs-split s | ranges | same want &&
	tar -cJ s | cs-split | ranges | same want &&
	rm s/b.zst && cs-split s | found payload-absent,loss
'

check 'an ini file may name files in another letter case, unless that fits two' '
	mksnapshot s && cs-split s | ranges >want && test -s want && mv s/mem s/Mem && zstd -q --rm s/trace.bin &&
	sed -i "s/.*/\U&/" s/*.ini && cs-split s | ranges | same want && tar -c s | cs-split | ranges | same want &&
	cp s/etm.ini s/Etm.ini && exits 1 cs-split s >stream 2>err && says err "only in letter case" &&
	tar -c s | exits 1 cs-split >stream 2>err && says err "only in letter case"
'
finish
