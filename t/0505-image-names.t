#!/bin/sh
# Maps whose recorded name is not the path of the file that ran.
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"
. "${0%/*}/image.sh"

ID=00112233445566778899aabbccddeeff00112233

# runs 'SYM...' OPTION...: the ranges have these names, for a later stage that has no options.
runs() {
	want=$1
	shift
	decode "$@" && trace-sym flow | trace-filter 'kind == "range"' | trace-fmt -f csv -F sym | sed 1d | xargs >out && echo "$want" | same out
}

# kernel PATH STATEMENT...
kernel() {
	path=$1
	shift
	printf '%s\n' "image $path 0xffff800080000000 no-map build-id=$ID" '_text: nop' 'schedule: b schedule' \
		'map [kernel.kallsyms]_text _text 0x1000 pgoff=_text kernel' "$@" 'trace; start schedule el=1; atoms E' | mkcapture kernel
}

check 'the path given to perf record --vmlinux tells the place and the ID of the kernel' '
	kernel /k/a.elf "feature 2 0000000001803000ffffffff${ID}140000002f6b2f612e656c6600000000" && runs schedule --symfs root &&
	mv root/k/a.elf root/other && runs schedule --symdir root && ranges build_id >out && echo $ID | same out
'

check 'a module that lies straight in lib/modules tells no release' '
	kernel /boot/vmlinux-6.1-a "map /vendor/lib/modules/5g.ko 0xffff800000000000 0x1000 kernel" \
		"map /lib/modules/6.1-a/z.ko 0xffff800000010000 0x1000 kernel" && runs schedule --symfs root
'

check 'the map that simpleperf lays under the kernel hides nothing' '
	printf "%s\n" "map [bpf] 0 0xffffffffffffffff kernel" "trace; start 0xffffffc079000000 el=1; atoms E" | mkcapture kernel &&
	exits 1 decode && raised kernel-missing:loss
'

check 'a vDSO without an ID goes by its usual names, unless two copies differ' '
	mkcapture <<-EOF &&
		image /b/vdso 0x7000 no-map
		other: nop; ret
		image /a/vdso 0x7000 no-map
		gettime: ret
		map [vdso] 0x7000 0x1000 pgoff=0x1000
		trace; start gettime; atoms E
	EOF
	exits 1 decode --symdir root && raised vdso-missing:loss && says err differ && runs gettime --image root/a/vdso &&
	mv root/a/vdso root/a/vdso.so && runs gettime --symdir root/a
'

check 'a memfd with a build ID is a file, and one without is generated code' '
	mkcapture format=pipe <<-EOF &&
		image /app 0x400000 no-map build-id=$ID
		main: b main
		map /memfd:x 0x400000 0x1000 pgoff=0x1000 build-id=$ID
		map /memfd:x 0x500000 0x1000 pgoff=0x1000
		trace; start main; atoms E; start 0x500000; atoms E
	EOF
	runs main --symdir root && raised jit-code:loss
'

# package DSO PGOFF: a library lies at 0x2000 in the package.
package() {
	mkcapture <<-EOF &&
		image /libn.so 0x70001000 pie no-map build-id=$ID
		entry: bl helper
		helper: ret
		map $1 0x70001000 0x1000 pgoff=$2
		trace; start entry; atoms E E
	EOF
		mkdir -p root/app && python3 -c '
import zipfile
with zipfile.ZipFile("root/app/base.apk", "w") as z:
	z.writestr("pad", bytes(0x2000 - 2 * 30 - len("pad" + "lib/libn.so")))
	z.write("root/libn.so", "lib/libn.so")' && mv root/libn.so .
}

check 'a library in a package gives code and names, as simpleperf and as perf record it' '
	for map in "/app/base.apk!/lib/libn.so 0x1000" "/app/base.apk 0x3000"; do
		package ${map% *} ${map#* } && tar -cf root.tar root && tar -cf all.tar perf.data root &&
		runs "entry helper" --symfs root && runs "entry helper" --symdir root && runs "entry helper" --symfs root.tar &&
		(CAPTURE=all.tar && runs "entry helper") || exit
	done
'

check 'it may also be a file of its own, and a damaged package is refused' '
	package "/app/base.apk!/lib/libn.so" 0x1000 && truncate -s -30 root/app/base.apk && exits 1 decode --symfs root &&
	says err "holds no uncompressed lib/libn.so" && runs "entry helper" --symfs root --image libn.so
'

check 'a dump of generated code keeps the names of the perf map file' '
	mkcapture <<-EOF &&
		image /jit.bin 0x700010 flat no-map
		.j: nop; ret
		map //anon 0x700000 0x1000
		trace; start .j; atoms E
	EOF
	echo "700010 8 hot" >perf-100.map && decode --image root/jit.bin@0x700010 && raised &&
	cs-insn flow | trace-sym --image perf-100.map | trace-fmt -f csv -t insn -F sym,sym_off,opcode | sed 1d >out &&
	printf "%s\n" hot,0x0,d503201f hot,0x4,d65f03c0 | same out &&
	cs-calls -f folded --image perf-100.map flow >out && says out "hot 2"
'

# remapped START LENGTH: anonymous memory takes the place of some of the code.
remapped() {
	mkcapture <<-EOF
		image /app 0x400000 no-map
		main: b main
		map /app 0x3ff000 0x402000
		time 10; map //anon $1 $2; map //anon $1 $2
		trace; start main ts=50; atoms E
	EOF
}

check 'code that was moved to huge pages is still the file'\''s, but other anonymous code is not' '
	remapped 0x3ff000 0x402000 && runs main --symfs root && remapped 0x400000 0x200000 && runs main --symfs root &&
	for length in 0x1000 0x600000; do
		remapped 0x400000 $length && exits 1 decode --symfs root && raised jit-code:loss || exit
	done
'
finish
