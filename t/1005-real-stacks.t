#!/bin/sh
# Real programs under qemu. The true stacks follow from their source, or come from Go's runtime.
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# marks SED-SCRIPT: how often each stack called mark(), once the script has cut it down.
marks() {
	cs-split perf.data | cs-idmap | cs-decode --symfs root >flow &&
		cs-calls -f folded --root none flow >stacks 2>err &&
		cs-calls flow | trace-filter 'sym ~ "mark$"' | trace-fmt -f csv -t call -F self_insns |
		sed 1d | sort -u >length && test "$(wc -l <length)" = 1 &&
		grep 'mark [0-9]*$' stacks | sed -E "$1" |
		awk -v each="$(cat length)" '{ n[$1] += $2 / each } END { for (s in n) print s, n[s] }' | sort
}

for how in swapcontext longjmp; do
	check_with 'aarch64-linux-gnu-gcc qemu-aarch64' "fibers that switch by $how keep their own callers" '
		aarch64-linux-gnu-gcc -O2 -static "$DATA/programs/fibers.c" -o app && trace-run ./app $how &&
		marks "s/^_start;.*;main;/main;/" >out && same err </dev/null &&
		same out <<-EOF
			deep;nest;fetch;mark 2
			deep;nest;nest;fetch;mark 1
			few;fetch;mark 8
			main;mark 1
			many;fetch;mark 30
		EOF
	'
done

check_with 'aarch64-linux-gnu-gcc qemu-aarch64' 'each fiber is a track, and its calls tell how long it was parked' '
	aarch64-linux-gnu-gcc -O2 -static "$DATA/programs/fibers.c" -o app && trace-run ./app &&
	armtrace timeline --symfs root perf.data >timeline && slices <timeline >/dev/null &&
	says timeline "app fiber 1" "app fiber 3" && ! grep "fiber 4" timeline &&
	cs-split perf.data | cs-idmap | cs-decode --symfs root | cs-calls --clock insns |
	trace-filter "sym == \"few\"" | trace-fmt -f csv -t call -F fiber,duration,parked,running,total_insns >row &&
	IFS=, read -r fiber duration parked running insns <<-EOF &&
		$(sed 1d row)
	EOF
	test "$fiber" = 1 && test "$running" = "$insns" && test "$parked" -gt "$running" &&
	test $((parked + running)) = "$duration"
'

for symbols in kept stripped; do
	check_with 'aarch64-linux-gnu-g++ qemu-aarch64' "C++ exceptions land in the right frames, with symbols $symbols" '
		echo "void enter(void (*back)(void)) { back(); back(); }" >one.c &&
		echo "__attribute__((noipa)) void inner(void (*back)(void)) { back(); back(); }
			void enter(void (*back)(void)) { inner(back); back(); }" >two.c &&
		for plugin in one two; do aarch64-linux-gnu-gcc -O2 -fPIC -shared $plugin.c -o $plugin.so || exit; done &&
		aarch64-linux-gnu-g++ -O2 -freorder-blocks-and-partition -fno-optimize-sibling-calls -rdynamic \
			"$DATA/programs/catch.cpp" -o app &&
		{ [ $symbols = kept ] || aarch64-linux-gnu-strip app; } &&
		trace-run ./app "$PWD/one.so" "$PWD/two.so" &&
		marks "s/.*;main;//" >out && ! grep -e unknown -e restarted err &&
		same out <<-EOF
			parse;parse;mark 1
			parse;parse;parse;parse;tidy;mark 1
			parse;parse;parse;tidy;mark 1
			parse;parse;tidy;mark 1
			parse;tidy;mark 1
			use;enter;inner;refuse;mark 1
			use;enter;refuse;mark 1
			use;mark 2
		EOF
	'
done

for flags in "" "-s -w"; do
	check_with 'go qemu-aarch64' "goroutines have the stacks that their runtime reports, linked with '$flags'" '
		GOARCH=arm64 CGO_ENABLED=0 go build -ldflags "$flags" -o app "$DATA/programs/goroutines.go" &&
		qemu-aarch64 ./app report | sort | uniq -c | awk "{ print \$2, \$1 }" >truth && says truth main.rescue &&
		trace-run --env GODEBUG=asyncpreemptoff=1 --env GOMAXPROCS=2 ./app &&
		marks "s/runtime\.[^;]*;//g" | same truth
	'
done
finish
