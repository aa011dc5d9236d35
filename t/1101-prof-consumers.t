#!/bin/sh
# shellcheck disable=SC2016
# The real consumers exit 0 on a wrong profile, so each case asserts their counts.
. "${0%/*}/lib.sh"

TOOLCHAIN="clang ld.lld aarch64-linux-gnu-ld qemu-aarch64"

compile() {
	clang --target=aarch64-linux-gnu -O2 -g -gdwarf-4 -fdebug-info-for-profiling "$@"
}

# traced LINKER PIE [OPTION]: gives ./exe and its decoded ./rows. Each kind is built once.
# shellcheck disable=SC2086
traced() {
	built=$SCRATCH/$1$2$3
	test -s "$built/rows" || (
		mkdir -p "$built" && cd "$built" && cp "$DATA/programs/hot-rare.c" t.c &&
			if [ "$2" = pie ]; then link="-fpie -static-pie"; else link="-fno-pie -static"; fi &&
			compile $link $3 -nostdlib -fuse-ld="$1" -Wl,--emit-relocs,--build-id=sha1 t.c -o exe &&
			trace-run ./exe && cs-split perf.data | cs-idmap | cs-decode --symfs root >rows
	) && cp -R "$built/." .
}

# heads FILE: the entry counts of hot and rare in an LLVM text profile.
heads() {
	test "$(sed -n 's/^\(hot\|rare\|never\):[0-9]*:/\1=/p' "$1" | sort | xargs)" = "hot=990 rare=10"
}

for linker in lld bfd; do
	for pie in pie no-pie; do
		check_with "$TOOLCHAIN llvm-profgen-19" "llvm-profgen counts the calls ($linker, $pie)" '
			traced $linker $pie &&
			trace-prof -f llvm -o p.txt rows 2>err && test ! -s err &&
			llvm-profgen-19 --binary=exe --unsymbolized-profile=p.txt --use-offset=0 --format=text --output=a &&
			heads a &&
			trace-prof -f llvm --base text -o p.txt rows &&
			llvm-profgen-19 --binary=exe --unsymbolized-profile=p.txt --format=text --output=b && cmp a b
		'
		check_with "$TOOLCHAIN create_llvm_prof" "create_llvm_prof counts the calls ($linker, $pie)" '
			traced $linker $pie && trace-prof -f autofdo --base load -o p.txt rows &&
			create_llvm_prof --binary=exe --profiler=text --profile=p.txt --format=text --out=p.prof &&
			heads p.prof
		'
		check_with "$TOOLCHAIN llvm-bolt-19" "BOLT counts the calls, and finds no mismatch ($linker, $pie)" '
			traced $linker $pie && trace-prof -f bolt -o p.txt rows 2>err && test ! -s err &&
			llvm-bolt-19 exe --aggregate-only --pa -p p.txt -o p.fdata >log &&
			says log "disassembled function contents: 0 " "involving unknown regions: 0 " &&
			grep -q " 1 hot 0 0 990$" p.fdata && grep -q " 1 rare 0 0 10$" p.fdata
		'
		check_with "$TOOLCHAIN lcov" "lcov counts lines, functions and branches ($linker, $pie)" '
			traced $linker $pie && trace-prof -f lcov -o t.info rows 2>err && test ! -s err &&
			for fact in FN:6,hot FNDA:990,hot FNDA:10,rare FNDA:0,never FNDA:1,main DA:8,990 DA:13,10 DA:19,0; do
				grep -qx $fact t.info || exit 1
			done &&
			lcov --rc lcov_branch_coverage=1 --summary t.info >summary 2>&1 &&
			says summary "(3 of 4 functions)" "(5 of 8 branches)" \
				"($(grep -c "^DA:.*,[1-9]" t.info) of $(grep -c ^DA: t.info) lines)"
		'
	done
done

check_with "$TOOLCHAIN llvm-profgen-19" 'a trace becomes a profile that a clang build uses' '
	traced lld pie && trace-prof -f llvm -o p.txt rows &&
	llvm-profgen-19 --binary=exe --unsymbolized-profile=p.txt --use-offset=0 --format=text --output=p.prof &&
	compile -fprofile-sample-use=p.prof -S -emit-llvm t.c -o t.ll &&
	says t.ll "\"function_entry_count\", i64 991" "\"function_entry_count\", i64 11" branch_weights &&
	compile -fprofile-sample-use=p.prof -static -nostdlib -fuse-ld=lld t.c -o tuned && qemu-aarch64 ./tuned
'

check_with "$TOOLCHAIN create_gcov dump_gcov" 'create_gcov counts the calls' '
	traced lld no-pie && trace-prof -f autofdo --base load -o p.txt rows &&
	create_gcov --binary=exe --profiler=text --profile=p.txt --gcov=p.gcov --gcov_version=2 &&
	dump_gcov --gcov_version=2 p.gcov >dump && grep -q "^hot .*head:990" dump && grep -q "^rare .*head:10" dump
'

check_with "$TOOLCHAIN" 'the four bases differ, and the default is the file offset' '
	traced lld no-pie &&
	for base in file load text vaddr; do trace-prof -f autofdo --base $base rows | sed -n 2p; done >firsts &&
	test "$(sort -u firsts | wc -l)" = 4 &&
	off=$(trace-sym rows | trace-filter "sym == \"hot\"" | trace-fmt -f csv -F off | sed -n "2s/0x//p") &&
	trace-prof -f autofdo rows | grep -q "^$off-.*:990$"
'

check_with "$TOOLCHAIN llvm-bolt-19" 'BOLT gets the fall-through edges, and its rewritten program runs' '
	traced lld no-pie &&
	for way in "" --unjoined; do
		trace-prof -f bolt $way -o p.txt rows && llvm-bolt-19 exe --aggregate-only --pa -p p.txt -o "p$way.fdata" || exit 1
	done &&
	test "$(wc -l <p.fdata)" -gt "$(wc -l <p--unjoined.fdata)" &&
	llvm-bolt-19 exe -o exe.bolt --data p.fdata --reorder-blocks=ext-tsp --reorder-functions=cdsort >log &&
	grep -q "4 out of 5 functions in the binary .* have non-empty execution profile" log && qemu-aarch64 ./exe.bolt
'

check_with "$TOOLCHAIN" 'unoptimised code gives the whole tracefile that its source implies' '
	traced lld no-pie -O0 && trace-prof -f lcov --source-prefix "$built=/src" rows >t.info &&
	printf "%s\n" TN: SF:/src/t.c FN:6,hot FN:11,rare FN:16,never FN:22,main \
		FNDA:990,hot FNDA:10,rare FNDA:0,never FNDA:1,main FNF:4 FNH:3 \
		BRDA:18,0,0,- BRDA:18,0,1,- BRDA:24,0,0,1 BRDA:24,0,1,1000 BRDA:25,0,0,990 BRDA:25,0,1,10 \
		BRDA:30,0,0,1 BRDA:30,0,1,0 BRF:8 BRH:5 \
		DA:7,990 DA:8,990 DA:9,990 DA:12,10 DA:13,10 DA:14,10 DA:17,0 DA:18,0 DA:19,0 DA:20,0 \
		DA:23,1 DA:24,1001 DA:25,1000 DA:26,10 DA:28,990 DA:29,1000 DA:30,1 DA:31,0 DA:32,1 \
		LF:19 LH:14 end_of_record | same t.info
'

check_with "$TOOLCHAIN genhtml" 'genhtml marks the lines that never ran' '
	traced lld no-pie -O0 && trace-prof -f lcov -o t.info rows &&
	genhtml --branch-coverage t.info -o html 2>err && test ! -s err &&
	cat html/*/t.c.gcov.html >page &&
	grep -q "lineCov\"> *990 :.*sink += i" page && grep -q "lineNoCov\"> *0 :.*never(sink)" page
'

check_with "$TOOLCHAIN" 'a loop to the first instruction is no new entry, but recursion is' '
	cat >t.s <<-"EOF" &&
		.globl _start; .type _start, %function; .type spin, %function; .type dive, %function
		_start: mov x0, 5; bl spin; mov x0, 3; bl dive; mov x8, 93; svc 0
		spin: subs x0, x0, 1
		b.ne spin
		ret
		dive: cbz x0, .Lout
		sub x0, x0, 1; str lr, [sp, -16]!; bl dive; ldr lr, [sp], 16
		.Lout: ret
	EOF
	compile -static -nostdlib -fuse-ld=lld t.s -o exe && trace-run ./exe &&
	cs-split perf.data | cs-idmap | cs-decode --symfs root | trace-prof -f lcov >t.info &&
	says t.info FNDA:1,spin FNDA:4,dive DA:3,5 BRDA:4,0,0,4 BRDA:4,0,1,1
'

check_with "$TOOLCHAIN" 'coverage merges, and says when 0 means not seen' '
	traced lld no-pie && trace-prof --partial rows >part &&
	trace-prof --merge -f lcov part part >t.info && grep -qx FNDA:1980,hot t.info &&
	echo "{\"type\":\"flow\",\"kind\":\"gap\"}" | trace-cat rows - | trace-prof -f lcov >t.info 2>err &&
	says err partial-view "not seen"
'

check_with "$TOOLCHAIN llvm-profgen-19" 'a function that another binary calls gets its entry count' '
	echo "volatile int n; void work(void) { n++; }" >lib.c &&
	echo "void work(void); int main(void) { for (int i = 0; i < 50; i++) work(); }" >main.c &&
	compile -shared -fpic -fuse-ld=lld -Wl,-z,separate-code lib.c -o libwork.so &&
	compile -fuse-ld=lld main.c -L. -lwork -Wl,-rpath,"$PWD" -o exe && trace-run ./exe &&
	cs-split perf.data | cs-idmap | cs-decode --symfs root >rows &&
	trace-prof -f llvm -o vaddr/ rows && trace-prof -f llvm --base text -o text/ rows &&
	llvm-profgen-19 --binary=libwork.so --unsymbolized-profile=vaddr/libwork.so.llvm --use-offset=0 --format=text --output=a &&
	llvm-profgen-19 --binary=libwork.so --unsymbolized-profile=text/libwork.so.llvm --format=text --output=b &&
	grep -q "^work:.*:50$" a && cmp a b &&
	trace-prof -f bolt -b libwork.so rows | grep -q "^B X:0 .* 50 0$" &&
	trace-prof -f lcov rows >all.info && says all.info FNDA:50,work FNDA:1,main
'

check_with "$TOOLCHAIN llvm-bolt-19" 'BOLT finds no mismatch in calls through the PLT' '
	echo "void work(void) { }" >lib.c && echo "void work(void), _exit(int);
		void _start(void) { for (int i = 0; i < 5000; i++) work(); _exit(0); }" >main.c &&
	compile -shared -fpic -fuse-ld=lld lib.c -o libwork.so &&
	compile -fuse-ld=lld -nostartfiles main.c -L. -lwork -Wl,-rpath,"$PWD",--emit-relocs -o exe && trace-run ./exe &&
	armtrace profile -f bolt -b exe --symfs root -o p.txt perf.data &&
	llvm-bolt-19 exe --aggregate-only --pa -p p.txt -o p.fdata >log &&
	says log "disassembled function contents: 0 " && grep -q " 1 work@PLT 0 0 [0-9]*$" p.fdata
'

export STORY="$DATA/spe/root/usr/bin/story"

samples() {
	spe-decode --symfs "$DATA/spe/root" "$DATA/spe/cpu-context/perf.data" >rows
}

# count EXPRESSION: how many of the rows match.
count() {
	trace-filter "dso ~ \"story\"" rows | trace-sym | trace-filter "$1" | trace-stat | trace-fmt -f csv | sed 1d
}

check_with llvm-profgen-19 'llvm-profgen gives each function its samples, times the bytes of an instruction' '
	samples && trace-prof -f llvm -b story -o p.txt rows &&
	llvm-profgen-19 --binary="$STORY" --unsymbolized-profile=p.txt --use-offset=0 --format=text --output=p.prof &&
	for name in classify chase_list; do
		grep -q "^$name:$((4 * $(count "sym == \"$name\""))):" p.prof || exit 1
	done
'

check_with llvm-bolt-19 'BOLT gets the sampled branches with their mispredictions' '
	samples && trace-prof -f bolt -b story -o p.txt rows &&
	llvm-bolt-19 "$STORY" --aggregate-only --pa -p p.txt -o p.fdata &&
	taken="sym == \"classify\" && sym_off == 0x1c && taken" &&
	grep -x "1 classify 1c 1 classify 28 $(count "$taken && \"mispred\" in events") $(count "$taken")" p.fdata
'

check_with 'clang ld.lld create_llvm_prof' 'create_llvm_prof takes plain samples' '
	clang --target=aarch64-linux-gnu -O2 -g -gdwarf-4 -static -nostdlib -fuse-ld=lld -fno-pie \
		"$DATA/programs/hot-rare.c" -o exe &&
	for off in $(seq 0 4 12000); do
		echo "{\"type\":\"spe\",\"dso\":\"/exe\",\"off\":$off}"
	done | trace-cat | trace-sym --symfs . | trace-filter "sym == \"hot\" && sym_off == 0" >one &&
	for _ in $(seq 50); do cat one; done | trace-prof -f autofdo --base load --symfs . -o p.txt &&
	create_llvm_prof --binary=exe --profiler=text --profile=p.txt --use_lbr=false --format=text --out=p.prof &&
	test "$(grep -v "^ " p.prof)" = hot:50:0
'

# The word would be a conditional branch in either instruction set.
for isa in arm thumb; do
	check_with 'clang ld.lld' "coverage lists the branches that were never met, and no data ($isa)" '
		cat >f.s <<-EOF &&
			.syntax unified; .$isa; .globl f; .type f, %function
			f: cmp r0, #1
			beq 1f
			itt ne; movne r0, #2
			bxne lr
			b 1f; .word 0x0a00d000
			1: bx lr
			.size f, . - f
		EOF
		clang --target=armv7a-linux-gnueabihf -g -nostdlib -shared -fuse-ld=lld f.s -o app &&
		at=$(($(readelf -SW app | sed -n "s/.* \.text *PROGBITS *[0-9a-f]* \([0-9a-f]*\) .*/0x\1/p"))) &&
		echo "{\"type\":\"flow\",\"kind\":\"range\",\"dso\":\"/app\",\"off\":$at,\"start\":8,\"last\":8,\"end\":10}" |
			trace-cat | trace-prof -f lcov --symfs . >info &&
		sed -n "s/^BRDA:\([0-9]*\),0,0,-/\1/p" info >out &&
		grep -n "beq\|bxne" f.s | cut -d : -f 1 | same out && grep -x BRF:4 info
	'
done
finish
