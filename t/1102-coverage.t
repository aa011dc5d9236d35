#!/bin/sh
# shellcheck disable=SC2016
# Coverage lists the functions and files of the source, however they were compiled.
. "${0%/*}/lib.sh"

GCC="aarch64-linux-gnu-gcc -g -static -nostdlib"
CLANG="clang --target=aarch64-linux-gnu -fuse-ld=lld -g -static -nostdlib"
TOOLS="aarch64-linux-gnu-gcc qemu-aarch64"

cat >"$SCRATCH/start.h" <<'EOF'
int main(void);
void _start(void) { main(); __asm__ volatile("mov x0, 0; mov x8, 93; svc 0"); }
EOF

cat >"$SCRATCH/cold.c" <<'EOF'
#include "start.h"
volatile int sink, rounds = 10;
__attribute__((cold, noinline)) void slow(int n) { sink = n; }
__attribute__((weak)) void request(int n)
{
	if (n & 1) {
		slow(n);
		slow(sink * 3);
		slow(sink * 5);
	}
	sink++;
}
__attribute__((noinline)) int main(void) { for (int i = 0; i < rounds; i++) request(i); return 0; }
EOF

cover() {
	trace-run ./app && armtrace cover --symfs root perf.data >out
}

# lists KEY VALUE...: the tracefile has just these values for the key.
lists() {
	sed -n "s/^$1://p" out | sed "s|^$PWD/||" | sort >listed && shift && printf '%s\n' "$@" | sort | same listed
}

# cold COMPILER...
cold() {
	"$@" -O2 "$SCRATCH/cold.c" -o app && readelf -sW app | grep -q 'request\.cold' && cover &&
		lists FNDA 1,_start 1,main 10,request 15,slow && says out DA:7,5 DA:9,5
}

check_with "$TOOLS" 'a cold part from GCC is no function' 'cold $GCC -freorder-blocks-and-partition'
check_with 'clang ld.lld qemu-aarch64' 'nor is one from clang' '
	cold $CLANG -mllvm -hot-cold-split -mllvm -hotcoldsplit-threshold=0
'

check_with 'clang ld.lld qemu-aarch64' 'a part shares its lines, and may jump to the start of its function' '
	echo ".globl _start; f.cold.0: b f; _start: mov x0, 3; bl f; mov x8, 93; svc 0;" \
		"f: subs x0, x0, 1; b.ne f.cold.0; ret" >app.s &&
	$CLANG app.s -o app && cover && lists FNDA 1,_start 1,f && lists DA 1,4
'

sources() {
	mkdir a b inc && printf 'static int side(int n)\n{\n\tif (n)\n\t\treturn 1;\n\treturn 2;\n}\n' >inc/h.h &&
		printf '#include "../inc/h.h"\n#include "start.h"\nint b(void);\nint main(void) { return side(1) + b(); }\n' >a/a.c &&
		printf '#include "../a/.././inc//h.h"\nint b(void) { return side(0); }\n' >b/b.c && cp "$SCRATCH/start.h" a
}

check_with "$TOOLS" 'a header has one path, however each unit reached it' '
	sources && (cd a && $GCC -c a.c) && (cd b && $GCC -gdwarf-4 -c ../b/b.c) && $GCC a/a.o b/b.o -o app && cover &&
	lists SF a/a.c a/start.h b/b.c inc/h.h && says out FNDA:2,side DA:4,1 DA:5,1
'

for map in . /usr/src/app; do
	check_with "$TOOLS" "so has a file whose folder was mapped to $map for the compiler, but not for the link" '
		sources && $GCC -flto -ffile-prefix-map="$PWD=$map" -c a/a.c b/b.c && $GCC -flto a.o b.o -o app && cover &&
		[ "$(grep -c ^SF: out)" -eq 4 ] && ! grep -q -e ^FNF:0 -e ^LF:0 out
	'
done

check_with "$TOOLS" 'also if only some units were left to the link' '
	sources && $GCC -flto -ffile-prefix-map="$PWD=." -c a/a.c && $GCC -ffile-prefix-map="$PWD=." -c b/b.c &&
	$GCC -flto a.o b.o -o app && cover && [ "$(grep -c "^SF:.*h.h" out)" -eq 1 ] && says out DA:4,1 DA:5,1
'
finish
