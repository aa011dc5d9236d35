#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# build OPTION...: compiles f.c, and gives a row for its first instruction.
build() {
	mkdir root && clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -shared -gdwarf-5 "$@" f.c -o root/app &&
		printf '{"type":"x","dso":"/app","off":%d}\n' \
			"0x$(readelf -SW root/app | sed -n 's/.*\] \.text *[A-Z]* *[0-9a-f]* \([0-9a-f]*\).*/\1/p')" | trace-cat >rows
}

# shows TEXT [=DIR]
shows() {
	trace-sym --symfs root "--source${2-}" rows 2>err | trace-fmt -f csv -F line,source_text | sed 1d >out &&
		echo "f.c:2,$1" | same out
}

for flags in -gz=none -gz -gdwarf64; do
	check_with 'clang ld.lld' "a source file that was edited is not shown ($flags)" '
		printf "\nvoid f(void) {}\n" >f.c && build $flags && shows "void f(void) {}" && same err </dev/null &&
		printf "\nvoid g(void) {}\n" >f.c && shows "" && says err source-mismatch "$PWD/f.c" /app
	'
done

check_with 'clang ld.lld' 'the search goes on to the file that was compiled' '
	printf "\nvoid f(void) {}\n" >f.c && build && mkdir tree && seq 3 >tree/f.c &&
	shows "void f(void) {}" =tree && same err </dev/null
'

check_with 'clang ld.lld' 'line ends and a byte order mark make no other file, whichever copy has them' '
	set -- "\nvoid f(void) {}\n" "\r\nvoid f(void) {}\r\n" "\0357\0273\0277\r\nvoid f(void) {}\r\n" &&
	for compiled; do
		rm -rf root && printf %b "$compiled" >f.c && build || exit
		for saved; do printf %b "$saved" >f.c && shows "void f(void) {}" && same err </dev/null || exit; done
	done
'
finish
