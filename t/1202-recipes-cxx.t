#!/bin/sh
# shellcheck disable=SC2016
# A real C++ program, traced under qemu, through the recipes.
. "${0%/*}/lib.sh"

TOOLCHAIN="clang++ ld.lld aarch64-linux-gnu-ld qemu-aarch64"
export AREA="geo::Square::area(int, char const*) const" MEASURE="geo::measure(geo::Shape const&, int)"

traced() {
	test -s "$SCRATCH/rows" || (
		cd "$SCRATCH" &&
			clang++ --target=aarch64-linux-gnu -O2 -g -fno-rtti -fno-exceptions -nostdlib++ -fuse-ld=lld \
				-Wl,--build-id=sha1,-z,now "$DATA/programs/shapes.cpp" -o shapes &&
			trace-run ./shapes && cs-split perf.data | cs-idmap | cs-decode --symfs root >rows
	) && ln -s "$SCRATCH/rows" "$SCRATCH/root" "$SCRATCH/perf.data" .
}

check_with "$TOOLCHAIN" 'calls have demangled names, through virtual calls and the PLT' '
	traced && cs-calls rows | trace-filter "dso ~ \"shapes\" && (sym ~ \"::|^puts\")" |
		trace-stat --by sym,caller --sort sym | trace-fmt -f csv >out &&
	says out "\"$MEASURE\",main,9" "\"$AREA\",\"$MEASURE\",3" "puts@plt,\"$AREA\",3" \
		"\"geo::Line::area(int, char const*) const\",\"$MEASURE\",6" "::operator()(int) const,main,9"
'

check_with "$TOOLCHAIN" 'inlined frames nest alike in stacks and in rows' '
	traced && armtrace stacks --inlines --symfs root perf.data >out &&
	says out ";main;$MEASURE;$AREA;geo::Square::twice() const;int geo::scale<int, 2>(int) " &&
	trace-filter "dso ~ \"shapes\"" rows | cs-insn | trace-sym | trace-filter --last 1 "line == \"shapes.cpp:9\"" |
		trace-fmt -f jsonl -t insn -F inlined,inlined_at >out &&
	says out "[\"int geo::scale<int, 2>(int)\",\"geo::Square::twice() const\"]" "[\"shapes.cpp:18\",\"shapes.cpp:19\"]"
'

check_with "$TOOLCHAIN" 'coverage counts its functions and its inlined lines' '
	traced && armtrace cover -b shapes --symfs root perf.data >out &&
	says out FNDA:3,_ZNK3geo6Square4areaEiPKc FNDA:6,_ZNK3geo4Line4areaEiPKc DA:9,3 DA:28,9
'
finish
