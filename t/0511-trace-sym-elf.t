#!/bin/sh
# shellcheck disable=SC2016
# Symbols and lines in what real compilers and linkers make.
. "${0%/*}/lib.sh"

GCC=aarch64-linux-gnu-gcc
OBJCOPY=aarch64-linux-gnu-objcopy
CLANG="clang --target=aarch64-linux-gnu -fuse-ld=lld"

cat >"$SCRATCH/app.c" <<'EOF'
int puts(const char *);
volatile int counter = 1, zeros[3000];
static inline __attribute__((always_inline)) void inner(void)
{
	zeros[5] = 7;
}
static inline __attribute__((always_inline)) void outer(void)
{
	inner();
}
static __attribute__((noinline)) void hidden(void)
{
	outer();
}
void unused(void) { counter = 9; }
int main(void)
{
	hidden();
	return puts("") + counter;
}
EOF

# build COMPILER...: makes root/app.
build() {
	mkdir -p root && cp "$SCRATCH/app.c" . && "$@" -O1 -g -Wl,--build-id app.c -o root/app
}

# everywhere FILE: a row for each word of the file's code, with its ELF address as `pc`.
everywhere() {
	readelf -SW "$1" | sed 's/.*\] //' | while read -r _ _ address off size _ flags _; do
		[ "$flags" = AX ] || continue
		seq 0 4 $((0x$size - 4)) | awk -v a=$((0x$address)) -v o=$((0x$off)) \
			'{ printf "{\"type\":\"x\",\"dso\":\"/app\",\"pc\":%d,\"off\":%d}\n", a + $1, o + $1 }'
	done | trace-cat
}

# The distinct values of some fields, in the rows that match.
values() {
	trace-filter "$1" | trace-fmt -f csv -F "$2" | sed 1d | sort -u
}

# names_all OPTION...: the rows in the file `rows` get every kind of name.
names_all() {
	trace-sym "$@" rows >named 2>err && same err </dev/null &&
		values 'line == "app.c:5"' sym,inlined,inlined_at <named | tr -d '"[]' | tr ' ;|' ,,, >out &&
		echo hidden,inner,outer,app.c:9,app.c:13 | same out &&
		values 'sym ~ "^(main|puts)"' sym <named >out && printf 'main\nputs@plt\n' | same out
}

for flags in '-gdwarf-4 -no-pie' '-gdwarf-5 -gz' '-mbranch-protection=standard -no-pie -Wl,-z,force-bti' \
	'-ffunction-sections -Wl,--gc-sections'; do
	check_with "$GCC" "gcc $flags: functions, stubs, lines and inlined frames" '
		build $GCC $flags && everywhere root/app >rows && names_all --symfs root
	'
done

for flags in '-gdwarf-4 -fno-pie -no-pie' '-gdwarf-5'; do
	check_with "$GCC clang ld.lld" "clang and lld $flags: the same" '
		build $CLANG $flags && everywhere root/app >rows && names_all --symfs root
	'
done

for compiler in "$GCC -gdwarf-5" "$CLANG -gdwarf-4"; do
	check_with "$GCC clang ld.lld" "${compiler%% *}: a long function that the linker dropped gives no lines" '
		mkdir root && { echo "volatile int n; void _start(void) { n++; n++; n++; } void unused(void) {" &&
			yes "n++;" | head -n 400 && echo "}"; } >app.c &&
		$compiler -nostdlib -pie -ffunction-sections -Wl,--gc-sections,-z,noseparate-code app.c -o root/app &&
		everywhere root/app | trace-sym --symfs root | values "has(line)" line >out && echo app.c:1 | same out
	'
done

check_with "$GCC aarch64-linux-gnu-objdump" 'stubs start where objdump says' '
	build $GCC -no-pie -mbranch-protection=standard -Wl,-z,force-bti &&
	everywhere root/app | trace-sym --symfs root | values "sym ~ \"@plt\" && sym_off == 0" pc,sym >out &&
	aarch64-linux-gnu-objdump -d -j .plt root/app | sed -n "s/^0*\(.*\) <\(.*@plt\)>:/0x\1,\2/p" | sort | same out &&
	[ -s out ]
'

check_with "$GCC aarch64-linux-gnu-addr2line" 'every line is the one that addr2line gives' '
	file=$DATA/spe/root/usr/bin/story && mkdir root && cp "$file" root/app &&
	everywhere "$file" | trace-sym --symfs root | trace-filter "sym ~ \"^(classify|worker|main|chase_list)\"" >named &&
	trace-fmt -f csv -F line named | sed 1d >out && [ "$(wc -l <out)" -gt 100 ] &&
	trace-fmt -f csv -F pc named | sed 1d | aarch64-linux-gnu-addr2line -s -e "$file" | sed "s/ (.*//" | same out
'

check_with 'clang ld.lld' 'Thumb functions and A32 stubs' '
	mkdir root && cp "$SCRATCH/app.c" . &&
	clang --target=armv7a-linux-gnueabihf -mthumb -fuse-ld=lld -nostdlib -shared -fPIC -O1 -g app.c -o root/app &&
	everywhere root/app | trace-sym --symfs root >named &&
	values "has(sym)" sym <named >out && printf "%s\n" .plt hidden main puts@plt unused | same out &&
	values "sym_off & 1" sym <named | same /dev/null
'

# Leaves a stripped root/app, its debug file as app.debug, and its build ID in $id.
split_up() {
	build $GCC "$@" && everywhere root/app >rows && $OBJCOPY --only-keep-debug root/app app.debug &&
		$OBJCOPY --strip-all --add-gnu-debuglink=app.debug root/app &&
		id=$(readelf -n root/app | sed -n 's/.*Build ID: //p')
}

check_with "$GCC" 'a stripped file names its stubs and exports, and says what is lacking' '
	split_up -rdynamic && trace-sym --symfs root rows 2>err | values "sym ~ \"^(main|puts|hidden)\"" sym,line >out &&
	printf "main,\nputs@plt,\n" | same out && says err "app is stripped"
'

check_with "$GCC" 'a debug file is found by link, by path and by build ID' '
	split_up && rest=${id#??} &&
	for place in root/app.debug root/.debug/app.debug root/usr/lib/debug/app.debug \
		"root/usr/lib/debug/.build-id/${id%"$rest"}/$rest.debug" "cache/.build-id/${id%"$rest"}/$rest/debug" any/name; do
		mkdir -p any && install -D app.debug "$place" &&
		(export PERF_BUILDID_DIR=cache && names_all --symfs root --symdir any) && rm "$place" || exit 1
	done
'

check_with "$GCC" 'a later stage finds the debug file under the root that image lies in' '
	split_up && install -D app.debug root/usr/lib/debug/app.debug &&
	trace-fmt -f jsonl rows | sed "s|\"dso\"|\"image\":\"$PWD/root/app\",&|" | trace-cat >with && mv with rows && names_all
'

check_with "$GCC" 'without a build ID the link is checked by its CRC' '
	mkdir root && cp "$SCRATCH/app.c" . && $GCC -O1 -g -Wl,--build-id=none app.c -o root/app && everywhere root/app >rows &&
	$OBJCOPY --only-keep-debug root/app root/app.debug &&
	$OBJCOPY --strip-all --add-gnu-debuglink=root/app.debug root/app && names_all --symfs root &&
	echo >>root/app.debug && trace-sym --symfs root rows 2>err >named && says err "is stripped"
'

check_with "$GCC" 'a debug file of another build is not used' '
	split_up && $GCC -O2 -g app.c -o root/app.debug &&
	trace-sym --symfs root rows 2>err | values "has(line)" line | same /dev/null && says err "is stripped"
'

check_with "$GCC clang ld.lld" 'a debug file alone is enough for names' '
	build $CLANG && everywhere root/app >rows && trace-sym --symfs root rows | values "has(line)" pc,sym,line >whole &&
	$OBJCOPY --only-keep-debug root/app && [ -s whole ] &&
	trace-sym --symfs root rows | values "has(line)" pc,sym,line | same whole
'

check_with "$GCC xz" 'symbols in .gnu_debugdata are used' '
	split_up && $OBJCOPY --strip-debug app.debug mini && xz mini &&
	$OBJCOPY --add-section .gnu_debugdata=mini.xz root/app &&
	trace-sym --symfs root rows | values "sym == \"hidden\"" sym >out && echo hidden | same out
'

check_with "$GCC dwz" 'DWARF that dwz moved to a shared file is followed' '
	build $GCC -gdwarf-4 && cp root/app twin && everywhere root/app >rows &&
	dwz -m root/shared.debug -M /shared.debug root/app twin && names_all --symfs root
'

check_with "$GCC dwz" 'a FIFO in its place is never opened' '
	build $GCC -gdwarf-4 && cp root/app twin && everywhere root/app >rows &&
	dwz -m shared -M "$PWD/pipe" root/app twin && rm shared && mkfifo pipe &&
	timeout 20 trace-sym --symfs root rows >named && values "line == \"app.c:5\"" sym <named >out && echo hidden | same out
'

check_with "$GCC" 'split DWARF gives lines, and its file is never opened' '
	build $GCC -gsplit-dwarf && everywhere root/app >rows && dwo=$(find . -name "*.dwo") && rm "$dwo" && mkfifo "$dwo" &&
	timeout 20 trace-sym --symfs root rows >named && values "line == \"app.c:5\"" sym <named >out && echo hidden | same out
'

check_with "$GCC" 'variables are named from the code map alone, in the bss too' '
	build $GCC && value() { readelf -sW root/app | awk "\$8 == \"$1\" { print \"0x\" \$2 }"; } &&
	mkcapture <<-EOF &&
		cpu 0 spe
		map /app 0x500000 0x1000
		spe
		sample 0x500700 load tid=100 ts=5 va=0x500000+$(value counter)
		sample 0x500700 load tid=100 ts=6 va=0x500000+$(value zeros)+11996
		sample 0x500700 load tid=100 ts=7 va=0x900000
	EOF
	spe-decode --symfs root perf.data | trace-sym | trace-fmt -f csv -F data_dso,data_sym,data_sym_off | sed 1d >out &&
	printf "%s\n" /app,counter,0x0 /app,zeros,0x2edc ,, | same out
'
# llvm-dwp 19 never ends on the DWARF 5 of GCC 12.
pack_dwo() {
	[ "$compiler $version" = "$GCC 5" ] || llvm-dwp-19 objects/*.dwo -o app.dwp
}

for compiler in "$GCC" "$CLANG"; do
	for version in 4 5; do
		check_with "${compiler%% *} llvm-dwp-19" "split DWARF $version from ${compiler%% *} gives inlined functions" '
			mkdir root objects && cp "$SCRATCH/app.c" . && echo "int other(void) { return 1; }" >other.c &&
			for unit in other app; do
				$compiler -w -O1 -gdwarf-$version -gsplit-dwarf -c $unit.c -o objects/$unit.o || exit
			done &&
			$compiler objects/other.o objects/app.o -o root/app && everywhere root/app >rows &&
			names_all --symfs root &&
			pack_dwo && mv objects/app.dwo root && names_all --symfs root &&
			mv objects/other.dwo root/app.dwo && trace-sym --symfs root rows >named &&
			values "has(inlined)" sym <named | same /dev/null &&
			values "line == \"app.c:5\"" sym <named | grep -x hidden &&
			{ test ! -e app.dwp || { mv app.dwp root && names_all --symfs root; }; }
		'
	done
done

check_with "$GCC debuginfod debuginfod-find" 'debuginfod gives a binary, its debug file and its source' '
	build $GCC && everywhere root/app >plain && mkdir served &&
	$OBJCOPY --only-keep-debug root/app served/app.debug && $OBJCOPY --strip-all root/app served/app &&
	id=$(readelf -n root/app | sed -n "s/.*Build ID: //p") && rm -r root &&
	trace-fmt -f jsonl --only plain | sed "s/}\$/,\"build_id\":\"$id\"}/" >rows &&
	port=$(python3 -c "import socket; s = socket.socket(); s.bind((\"127.0.0.1\", 0)); print(s.getsockname()[1])") &&
	{ debuginfod -F -d :memory: -p "$port" served >log 2>&1 & } && server=$! && trap "kill $server" EXIT &&
	url=http://127.0.0.1:$port && export no_proxy=127.0.0.1 &&
	for try in $(seq 100); do
		DEBUGINFOD_URLS=$url DEBUGINFOD_CACHE_PATH=$PWD/try$try \
			sh -c "debuginfod-find executable $id && debuginfod-find source $id $PWD/app.c" && break
		sleep 0.1
	done &&
	export DEBUGINFOD_CACHE_PATH="$PWD/try$try" && mv app.c gone.c &&
	trace-sym rows 2>err >named && says err image-missing &&
	export DEBUGINFOD_URLS="$url" && names_all &&
	trace-sym --source rows | values "line == \"app.c:5\"" source_text | grep -F "zeros[5] = 7" &&
	PATH=$BUILD/bin trace-sym rows 2>err >named && says err no-debuginfod
'

for form in "" old; do
	check "the symbols that simpleperf stores name rows that have no file${form:+, in the old form too}" '
		mkcapture <<-EOF &&
			capture format=simpleperf
			image /system/lib64/libx.so 0x7000001000 pie stripped
			one: nop 3; b .two; .two: nop; b one
			symbols /system/lib64/liby.so 0 0 other:0x1000:64 $form
			symbols /system/lib64/libx.so 0x5000 0x1000 _Z5firstv:0x5000:16 second:0x5010:8 $form
			trace
			start one; atoms EE
		EOF
		cs-split perf.data | cs-idmap | cs-decode --symfs root >flow && rm -r root &&
		trace-sym flow | values "has(sym)" sym,insns >out && printf "first(),4\nsecond,2\n" | same out
	'
done

check_with "$OBJCOPY" 'a stripped file is named only if a hundredth of the rows lie in it' '
	for rounds in 20 2000; do
		mkcapture <<-EOF && $OBJCOPY --strip-all root/lib/rare.so || exit
			image /lib/rare.so 0x500000
			rare: b 0x400000
			image /bin/app 0x400000
			main: nop; b main
			trace
			start rare; atoms E$rounds
		EOF
		armtrace top --symfs root perf.data >out 2>err$rounds || exit
	done &&
	says err20 "rare.so is stripped" && same err2000 </dev/null
'
finish
