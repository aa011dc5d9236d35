#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"
. "${0%/*}/image.sh"

GCC=aarch64-linux-gnu-gcc
KERNEL=0xffff800001000000
BASE=0xffff800000100000
A53='feature 9 0c0000003078343130666430333400000000' # 0x410fd034

# A module whose stubs come first. It has four calls that need one each, and an ADRP at offset 0x7c.
module() {
	mkdir -p root/lib && $GCC -r -nostdlib -g -Wl,--build-id -Wl,-T,mod.lds -x assembler - -o root/lib/mod.ko <<-EOF
		.section .modinfo, "a"; .asciz "vermagic=${1:-6.12.0 SMP mod_unload} aarch64"
		.section .plt, "ax"; .byte 0
		.section .text.ftrace_trampoline, "ax"; .byte 0
		.section .init.text, "ax"; bl only_at_first
		.text; .balign 32
		.type entry, %function; entry: nop; ret; bl a; bl a; b a; bl b+4; bl b+4; .org 0x7c; adrp x0, a; ret
		.size entry, . - entry
		.section .exit.text, "ax"; .balign 8; .type leave, %function; leave: nop; nop; ret
		.size leave, . - leave
		.section .text.unlikely, "ax"; .balign 8; .type cold, %function; cold: nop; nop; nop; ret
		.size cold, . - cold
	EOF
}

script() {
	echo 'SECTIONS { .plt 0 : { *(.plt) } .text.ftrace_trampoline 0 : { *(.text.ftrace_trampoline) }
		.text 0 : { *(.text) } .exit.text 0 : { *(.exit.text) } .text.unlikely 0 : { *(.text.unlikely) } }' >mod.lds
}

# lies ENTRY COLD [STATEMENT]: the trace enters the module at these offsets, and finds those functions.
lies() {
	mkcapture kernel <<-EOF &&
		$3
		map [kernel.kallsyms]_text $KERNEL 0x2000 pgoff=$KERNEL kernel
		map /lib/mod.ko $BASE 0x3000 kernel
		trace
		start $BASE+$1 el=1; atoms E
		start $BASE+$2 el=1; atoms E
	EOF
		decode --symfs root && trace-sym flow | trace-filter 'kind == "range"' | trace-fmt -f csv -F sym,sym_off,insns | sed 1d >out &&
		printf '%s\n' entry,0x0,2 cold,0x0,4 | same out
}

check_with "$GCC" 'code lies after the stubs, and after holes' '
	script && module && lies 0x60 0xf8 && trace-sym flow | trace-filter "kind == \"range\" && !has(line)" | trace-fmt -f csv -t flow -F start | sed 1d | same /dev/null
'

check_with "$GCC" 'the layout depends on the release, on unloading, and on a Cortex-A53' '
	script && module "6.1.0 SMP mod_unload" && lies 0x60 0xf8 && module "4.19.0 SMP mod_unload" && lies 0x60 0xf8 &&
	module "6.12.0 SMP" && lies 0x60 0xe8 && module && lies 0x100 0x198 "$A53"
'

check_with "$GCC" 'the kallsyms of that boot overrules the calculation, and no other does' '
	script && module && mkdir root/proc && cat >root/proc/kallsyms <<-EOF && lies 0x1020 0x10b8 &&
		ffff800001000000 T _text
		ffff800001002000 T _etext
		ffff800000101020 t entry	[mod]
	EOF
	sed -i s/ffff8/ffff9/ root/proc/kallsyms && lies 0x60 0xf8
'

check_with "$GCC" 'a build ID that is repeated holds for the first module only' '
	script && module && id=0102030405060708090a0b0c0d0e0f1011121314 && mkcapture kernel <<-EOF &&
		map /lib/first.ko 0xffff800000000000 0x3000 kernel build-id=$id
		map /lib/mod.ko $BASE 0x3000 kernel build-id=$id
		trace; start $BASE+0x60 el=1; atoms E
	EOF
	decode --symfs root && ranges build_id >out && id_of root/lib/mod.ko | same out && trace-fmt -f csv -t map -F dso,build_id flow >out &&
	says out first.ko,$id
'

# sampled LENGTH: two samples, in the kernel and in a module.
sampled() {
	mkcapture kernel <<-EOF && spe-decode perf.data >samples 2>/dev/null
		cpu 0 spe
		map [kernel.kallsyms]_text $KERNEL $1 pgoff=$KERNEL kernel
		map /lib/mod.ko $BASE 0x8000 kernel
		spe
		sample $KERNEL+0x44 other el=1 ts=1
		sample $BASE+$2 other el=1 ts=2
	EOF
}

# list FILE KERNEL END FUNCTION
list() {
	mkdir -p "${1%/*}" && printf '%s\n' "${2}000 T _text" "${2}040 t idle" "$2$3 T _etext" "$4 t probe	[mod]" >"$1"
}

# named NAMES FINDING...
named() {
	trace-sym --symdir dir samples >flow 2>err
	trace-fmt -f csv -F sym,sym_off flow 2>/dev/null | sed 1d | xargs >out && echo "$1" | same out && shift &&
		trace-fmt -f csv -t finding -F code,source flow 2>/dev/null | sed -n 's|,.*/kallsyms$||p' | xargs >out && echo "$*" | same out
}

check 'a kallsyms of the traced boot names all, wherever the stubs are' '
	sampled 0x800 0x1964 && list dir/kallsyms ffff800001000 800 ffff800000101960 && named "idle,0x4 probe,0x4" &&
	list dir/old/kallsyms ffff900001000 900 ffff900000101960 && mkdir dir/new && mv dir/kallsyms dir/new && named "idle,0x4 probe,0x4"
'

check 'one of another kernel names nothing, even at the same address' '
	sampled 0x800 4 && for start in ffff800001000 ffff900001000; do
		list dir/kallsyms $start 900 ffff800000100000 && named ", ," kallsyms-mismatch && says err "another kernel" || exit
	done
'

check 'one of another boot names a module only if it shows where that began' '
	sampled 0x800 4 && list dir/kallsyms ffff900001000 800 ffff900000100000 && named "idle,0x4 probe,0x4" image-unverified &&
	sampled 0x800 0x964 && list dir/kallsyms ffff900001000 800 ffff900000101960 && named "idle,0x4 ," image-unverified kallsyms-mismatch
'

check 'a module that has been loaded again, and a list without addresses, give no names' '
	sampled 0x800 4 && list dir/kallsyms ffff800001000 800 ffff800000200000 && named "idle,0x4 ," kallsyms-mismatch &&
	sed -i "s/^[^ ]*/0000000000000000/" dir/kallsyms && named ", ," kallsyms-mismatch && says err hides
'

check 'if the map has no end, only the same boot will do' '
	sampled 0x7ffffeffffff 4 && list dir/kallsyms ffff800001000 800 ffff800000100000 && named "idle,0x4 probe,0x4" &&
	list dir/kallsyms ffff900001000 800 ffff900000100000 && named ", ," kallsyms-mismatch && says err "another boot"
'

check 'a kcore of another kernel gives no code' '
	mkcapture kernel <<-EOF &&
		map [kernel.kallsyms]_text 0xffff956266c00000 0x2000 pgoff=0xffff956266c00000 kernel
		trace; start 0xffff956266c01960 el=1; atoms E
	EOF
	exits 1 decode --kcore "$DATA/coresight/kcore/perf.data" && says err kallsyms-mismatch "another kernel"
'
finish
