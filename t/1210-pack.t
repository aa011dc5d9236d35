#!/bin/sh
# shellcheck disable=SC2016
# armtrace pack: an archive that decodes anywhere, and holds no more than it needs.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

members() {
	tar -tf "$1" | sort
}

for kind in coresight:etm4-basic spe:cpu-context; do
	check "a pack gives the rows of its capture with no options: ${kind%:*}" '
		cp -r "$DATA/${kind%:*}/root" . && cp "$DATA/${kind%:*}/${kind#*:}/perf.data" . &&
		set -- top -f csv --by dso,off,sym,line -c 9999 && armtrace "$@" -o want --symfs root perf.data &&
		armtrace pack -o p.tar.zst --symfs root perf.data 2>list &&
		says list "capture  perf.data" "binary   root/usr/bin/" && [ "$(stat -c %a p.tar.zst)" = 600 ] && rm -r root perf.data &&
		armtrace "$@" p.tar.zst | same want && grep -q "^/usr/bin/[a-z]*,0x[0-9a-f]*,[a-z]" want
	'
done

check 'it holds the binaries that have rows and no others, and lists those that are missing' '
	record <<-EOF &&
		image /lib/unused.so 0x500000; unused: ret
		image /lib/gone.so 0x600000; gone: nop; ret
		trace; start main; atoms E
		trace; start gone; atoms E
	EOF
	rm root/lib/gone.so && armtrace pack -o p.tar.zst --symfs root perf.data 2>list &&
	members p.tar.zst >got && printf "perf.data\nroot/bin/app\n" | same got &&
	grep -q "^missing  /lib/gone.so  (image-missing" list && exits 1 armtrace pack --strict -o q.tar.zst --symfs root perf.data &&
	! test -e q.tar.zst
'

check_with aarch64-linux-gnu-objcopy 'a stripped binary goes with its debug file' '
	cp -r "$DATA/spe/root" . && story=root/usr/bin/story && mkdir debug && chmod u+w $story &&
	aarch64-linux-gnu-objcopy --only-keep-debug $story debug/any-name && aarch64-linux-gnu-objcopy -S $story &&
	armtrace pack -o p.tar.zst --symfs root --symdir debug "$DATA/spe/cpu-context/perf.data" 2>list &&
	says list "debug    root/usr/lib/debug/usr/bin/story.debug" && rm -r root debug &&
	armtrace top -f csv --by sym,line p.tar.zst | grep -q "^chase_list,"
'

check 'what -n prints makes the same pack' '
	echo "trace; start main; atoms E" | record && armtrace pack -o a --symfs root perf.data 2>want &&
	armtrace -n pack -o b --symfs root perf.data >script && sh script 2>&1 | same want && members a >want && members b | same want
'

check 'a snapshot goes whole, and captures of one name stay apart' '
	mksnapshot s && cs-split s | ranges >want && test -s want &&
	armtrace pack -o s.tar.zst s/snapshot.ini 2>list && cs-split s.tar.zst | ranges | same want &&
	echo "trace; start main; atoms E" | record && mkdir a && cp perf.data a &&
	armtrace pack -o - --symfs root perf.data a/perf.data 2>list | cs-split | ranges >got &&
	printf "0,0x400000,0x40000c\n0,0x400000,0x40000c\n" | same got && says list a/perf.data
'

check 'the vDSO of this host is packed only if this is the kernel that was traced' '
	sample() {
		printf "{\"type\":\"capture\",\"kernel\":\"%s\",\"arch\":\"%s\"}\n" "$1" "$(uname -m)" &&
		echo "{\"type\":\"spe\",\"dso\":\"[vdso]\",\"off\":0}"
	} && : >c.data &&
	sample 0.0.1 | trace-cat | trace-pack -o other.tar.zst c.data 2>list && says list "missing  [vdso]" &&
	members other.tar.zst >got && echo c.data | same got &&
	{ [ "${HEAVY_RUNTIME-}" != emulator ] || exit 0; } &&
	sample "$(uname -r)" | trace-cat | trace-pack -o same.tar.zst c.data 2>list && ! grep ^missing list &&
	tar -xOf same.tar.zst "root/[vdso]" >vdso && readelf -sW vdso | grep -q clock_gettime
'

check 'a kallsyms and a perf map file go along when rows need them' '
	mkdir -p root/proc root/tmp && : >c.data && echo "1000 10 hot" >root/tmp/perf-7.map && echo "1000 10 cold" >root/tmp/perf-8.map &&
	printf "ffff800080000000 T _text\nffff800080010000 T _stext\nffff800080010100 T schedule\n" >root/proc/kallsyms &&
	trace-cat >rows <<-EOF &&
		{"type":"map","dso":"[kernel.kallsyms]_text","start":"0xffff800080000000","end":"0xffff800081000000","off":"0xffff800080000000"}
		{"type":"spe","dso":"[kernel.kallsyms]_text","off":"0x10100"}
		{"type":"spe","pid":7,"dso":"//anon","off":"0x1000"}
	EOF
	trace-pack --symfs root -o p.tar.zst c.data <rows 2>list && ! grep ^missing list && members p.tar.zst >got &&
	printf "c.data\nroot/proc/kallsyms\nroot/tmp/perf-7.map\n" | same got
'

check 'samples in a BPF program need no file' '
	: >c.data && echo "{\"type\":\"spe\",\"dso\":\"[ksymbol]bpf_prog_a\",\"off\":0}" | trace-cat >rows &&
	trace-pack -o p.tar.zst c.data <rows 2>list && says list c.data && ! grep ^missing list
'

check 'what could not decode without options, and an -o that would destroy a capture, are bad usage' '
	echo "trace; start main; atoms E" | record && cp perf.data before && set -- --symfs root &&
	exits 2 armtrace pack "$@" perf.data && exits 2 armtrace pack -o p "$@" <perf.data &&
	exits 2 armtrace pack -o p --raw perf.data && exits 2 armtrace pack -o p --image root/bin/app@0x8000 perf.data &&
	exits 2 armtrace pack -o perf.data "$@" before && cmp before perf.data && ! test -e p
'
finish
