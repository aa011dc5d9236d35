#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"
. "${0%/*}/image.sh"

ROOT=$DATA/coresight/root
KCORE=$DATA/coresight/kcore/perf.data
GCC=aarch64-linux-gnu-gcc

# The distinct values of some fields in the kernel's ranges, after trace-sym.
in_kernel() {
	fields=$1
	shift
	trace-sym "$@" flow | trace-filter 'kind == "range" && el > 0' | trace-fmt -f csv -F "$fields" | sed 1d | sort -u
}

check 'kcore gives code and names for the kernel and a module' '
	CAPTURE=$KCORE && mkdir -p user && ln -s "$ROOT/usr" user && decode --symfs user && raised &&
	in_kernel dso,sym >out && says out "[kernel.kallsyms]_text,schedule" tally.ko,tally_tick && ! grep ",$" out
'

check 'vmlinux adds lines to that, and agrees with kallsyms' '
	CAPTURE=$KCORE && decode --symfs "$ROOT" && raised && in_kernel start,sym,sym_off >by-kallsyms &&
	in_kernel start,sym,sym_off --symfs "$ROOT" | same by-kallsyms && in_kernel sym,line --symfs "$ROOT" | grep -q "^schedule,kernel.c:"
'

check '--kcore serves a capture that was taken out of its folder' '
	CAPTURE=$KCORE && decode --symfs "$ROOT" && in_kernel start,end,sym >whole &&
	cp "$KCORE/data" perf.data && CAPTURE=perf.data && decode --symfs "$ROOT" --kcore "$KCORE" && raised &&
	in_kernel start,end,sym | same whole && exits 1 decode --kcore "$ROOT" && says err "no kcore_dir"
'

check '--kcore takes an archive, with or without leading folders' '
	CAPTURE=$KCORE && decode --symfs "$ROOT" && in_kernel start,end,sym >whole && cp "$KCORE/data" perf.data && CAPTURE=perf.data &&
	tar -cf 1.tar -C "$KCORE/kcore_dir" . && tar -czf 2.tar -C "$KCORE" . && tar -cf 3.tar -C "$DATA/coresight" kcore/perf.data &&
	for archive in 1.tar 2.tar 3.tar; do
		decode --symfs "$ROOT" --kcore $archive && raised && in_kernel start,end,sym | same whole || exit
	done &&
	tar -rf 3.tar -C "$KCORE/.." perf.data && exits 1 decode --kcore 3.tar && says err several &&
	tar -cf 4.tar perf.data && exits 1 decode --kcore 4.tar && says err "no kcore_dir"
'

check 'a kcore of another boot is placed by its own kallsyms, with a warning' '
	CAPTURE=$KCORE && decode --symfs "$ROOT" && mkcapture kernel <<-EOF &&
		map [kernel.kallsyms]_text 0xffff800000000000 0x1d70 pgoff=0xffff800000000000 kernel
		trace
		start 0xffff800000001960 el=1; atoms E
	EOF
	CAPTURE=perf.data && decode --kcore "$KCORE/kcore_dir" && raised kernel-patched:skew && says err "another boot" &&
	in_kernel sym >out && echo schedule | same out
'

check 'vmlinux is slid into place, with a warning, wherever it usually is' '
	CAPTURE=$DATA/coresight/vmlinux/perf.data && decode --symfs "$ROOT" && raised kernel-patched:skew &&
	in_kernel start,sym,line >whole && says whole schedule,kernel.c: &&
	for place in vmlinux boot/vmlinux-6.12.0 usr/lib/debug/lib/modules/6.12.0/vmlinux; do
		rm -rf "r[1]" && install -D "$ROOT/boot/vmlinux" "r[1]/$place" && decode --symfs "r[1]" --symdir "$ROOT/usr" &&
		in_kernel start,sym,line | same whole || exit 1
	done
'

check 'without either, the kernel is a gap and user space still decodes' '
	CAPTURE=$DATA/coresight/vmlinux/perf.data && mkdir user && ln -s "$ROOT/usr" user && decode --symfs user &&
	raised kernel-missing:loss && says err "% of" --kcore user/boot/vmlinux && [ "$(ranges el | sort -u)" = 0 ]
'

check 'a kernel at address 0 is hidden, but kcore still decodes it' '
	mkcapture kernel <<-EOF &&
		map [kernel.kallsyms]_text 0 0xffffffffffffffff kernel
		trace
		start 0xffff956266c01960 el=1; atoms E
	EOF
	exits 1 decode --symfs "$ROOT" && raised kernel-hidden:loss && says err kptr_restrict &&
	decode --kcore "$KCORE" && in_kernel dso,sym >out && echo "[kcore],schedule" | same out
'

check 'samples are named from a kallsyms alone, of any boot and from any place' '
	id=0102030405060708090a0b0c0d0e0f1011121314 && mkcapture kernel <<-EOF &&
		cpu 0 spe
		map [kernel.kallsyms]_stext 0xffff800000010000 0x1010 kernel
		map /lib/modules/6.1/my-mod.ko.xz 0xffff700000000000 0x1000 kernel
		build-id [kernel.kallsyms] $id
		spe
		sample 0xffff800000010044 load el=1 ts=1 va=0xffff800000011008
		sample 0xffff700000000014 other el=1 ts=2
		sample 0xffff800000010800 other el=1 ts=3
	EOF
	cat >list <<-EOF &&
		ffffa00000010000 T _stext
		ffffa00000010040 t do_idle
		ffffa00000010100 T _etext
		ffffa00000011000 D jiffies
		ffffa00000011010 D _edata
		ffff900000000010 t probe	[my_mod]
	EOF
	spe-decode perf.data >samples 2>/dev/null &&
	for place in cache/.build-id/01/${id#01}/kallsyms dir/kallsyms dir/proc/kallsyms "dir/[kernel.kallsyms]/$id/kallsyms"; do
		mkdir -p dir && install -D list "$place" &&
		PERF_BUILDID_DIR=cache trace-sym --symdir dir samples 2>err | trace-fmt -f csv -F sym,sym_off,data_sym | sed 1d >out &&
		printf "%s\n" do_idle,0x4,jiffies probe,0x4, ,, | same out && says err image-unverified && rm "$place" || exit 1
	done
'

# A module below the kernel. `entry` calls a function in its other section, then one of the kernel, then a stranger.
module() {
	cat >mod.c <<-'EOF'
		void checksum(void), elsewhere(void);
		__attribute__((section(".init.text"))) void init(void) { elsewhere(); }
		__attribute__((section(".text.cold"), noinline)) static void cold(void) { __asm__ volatile("nop"); }
		void entry(void)
		{
			cold();
			checksum();
			elsewhere();
		}
	EOF
	mkdir -p root/boot root/lib && cp "$ROOT/boot/vmlinux" root/boot &&
		$GCC -O1 -g -mbranch-protection=none -r -nostdlib -Wl,--build-id mod.c -o root/lib/mod.ko &&
		mkcapture kernel <<-EOF
			map [kernel.kallsyms]_text 0xffff800001000000 0x2000 pgoff=0xffff800001000000 kernel
			map /lib/mod.ko$1 0xffff800000100000 0x1000 kernel
			build-id /lib/mod.ko$1 $(id_of root/lib/mod.ko)
			build-id [kernel.kallsyms] $(id_of root/boot/vmlinux)
			trace
			start 0xffff800000100000 el=1; atoms E E; addr 0xffff80000010000c; atoms E N
			start 0xffff800000100010 el=1; atoms E E
		EOF
}

module_decodes() {
	decode --symfs root && raised kernel-missing:loss kernel-patched:skew &&
		trace-sym flow | trace-filter 'kind == "range" || kind == "gap"' | trace-fmt -f csv -F kind,sym,line | sed '1d; s/kernel.c:.*//' >out &&
		same out <<-EOF
			range,entry,mod.c:5
			range,cold,mod.c:3
			range,entry,mod.c:7
			range,checksum,
			range,entry,mod.c:8
			gap,,
		EOF
}

check_with "$GCC" 'a .ko file is laid out and linked, and a call that cannot be is a gap' '
	module && module_decodes
'

check_with "$GCC xz" 'it may be compressed' '
	module .xz && xz root/lib/mod.ko && module_decodes
'

check_with "$GCC" 'by gzip or zstd too, and inside an archive' '
	module .gz && gzip root/lib/mod.ko && module_decodes && module .zst && rm root/lib/*.gz && zstd -q --rm root/lib/mod.ko &&
	module_decodes && tar -cf root.tar root && rm -r root && mv root.tar root && module_decodes
'
finish
