#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# Prints each include under the current folder that runs against
#	cmd -> tool -> export -> analysis -> {capture, cs, spe} -> {stream, expr, format, image} ->
#	{table, files} -> base
# or that takes a library out of the module that wraps it, or a private header out of its folder.
wrong_includes() {
	grep -r '^# *include' --include='*.[ch]' cmd common | awk -F '["<>]' '
		BEGIN {
			layers = split("base:table files:stream expr format image:capture cs spe:analysis:export:tool:cmd", layer, ":")
			for (i = 1; i <= layers; i++)
				for (j = split(layer[i], module, " "); j; j--)
					rank[module[j]] = i
			home["opencsd"] = "cs"
			home["msgpack"] = home["msgpack.h"] = "table"
			home["elfutils"] = home["libelf.h"] = home["gelf.h"] = "image"
			home["archive.h"] = home["archive_entry.h"] = home["zstd.h"] = home["zlib.h"] = "files"
			home["llvm-c"] = "analysis"
			home["dlfcn.h"] = "nowhere"
		}
		{
			split($1, file, "/")
			from = file[1] == "cmd" ? "cmd" : file[2]
			parts = split($2, header, "/")
			to = header[1]
			folder = "common/" substr($2, 1, length($2) - length(header[parts]))
		}
		!(from in rank) { print; next }
		/include *</ { if (to in home && home[to] != from) print; next }
		parts > 1 && header[parts] ~ /internal[.]h$/ && index($1, folder) != 1 { print; next }
		parts > 1 && to != from && !(to in rank && rank[to] < rank[from])
	'
}

check 'includes run one way' '
	(cd "$TOP" && wrong_includes) >wrong && same wrong </dev/null
'

check 'an include that runs up, sideways or around, or takes a private header, is noticed' '
	mkdir -p cmd common/base common/cs &&
	echo "#include \"stream/table.h\"" >common/base/a.c &&
	printf "#include %s\n" \"spe/a.h\" \"../../cmd/a.h\" "<gelf.h>" \"image/a_internal.h\" \"cs/flow/internal.h\" \
		\"base/a.h\" \"cs/a.h\" \"cs/a_internal.h\" >common/cs/a.c &&
	[ "$(wrong_includes | wc -l)" -eq 6 ]
'

# check_built NAME SCRIPT: for a case that needs the compiler and the plain build's objects.
check_built() {
	if [ -n "${HEAVY_RUNTIME-}" ]; then skip "$1" 'this is not the plain build'; else check "$@"; fi
}

# symbols NM-OPTION FOLDER...: the global names in the objects of these sources, as "NAME OBJECT".
symbols() {
	option=$1
	shift
	(cd "$TOP" && find "$@" -name '*.c') | sed 's/c$/o/' | (cd "$BUILD/obj" && xargs nm -gAP "$option") |
		awk '{ print $2, $1 }'
}

check_built 'no global name is defined twice, so any parts can be linked together' '
	symbols --defined-only cmd common >all && says all "table_new common/table/" &&
	cut -d " " -f 1 all | sort | uniq -d >twice && echo main | same twice
'

check_built 'only the tools and their loops print or exit' '
	symbols --undefined-only common | grep -E "^(__)?(f?printf|f?puts|perror|exit|stdout|stderr)(_chk)? " |
		cut -d " " -f 2 | grep -v ^common/tool/ | sort -u >got && echo common/base/mem.o: | same got
'

compile() {
	${CC:-cc} -std=c11 -D_GNU_SOURCE -I"$TOP/common" -Wall -Werror "$@"
}

check_built 'all public headers compile together' '
	(cd "$TOP/common" && find . -name "*.h" ! -name "*internal.h") | sort | sed "s/.*/#include \"&\"/" >all.c &&
	says all.c tool/filter.h && compile -fsyntax-only all.c
'

check_built 'the filter in C that the manual shows is all that a tool needs' '
	sed -n "/^.. trace-el:/,/^[.]Ed/p" "$TOP/man/armtrace-hacking.7" | sed "\$d" >trace-el.c &&
	compile trace-el.c "$BUILD/libarmtrace.a" $(make -s --no-print-directory -C "$TOP" print-LIBS) -o trace-el &&
	printf "{\"type\":\"%s\",\"el\":%s}\n" flow 0 flow 1 flow null spe 1 | trace-cat >in &&
	./trace-el in | trace-fmt -f csv -F type,kernel >out &&
	printf "type,kernel\nflow,false\nflow,true\nflow,\nspe,\n" | same out &&
	head -c -1 in | exits 1 ./trace-el >out 2>err && says err "cut short" &&
	cs-split "$DATA/coresight/etm4-basic/perf.data" | exits 1 ./trace-el >out 2>err && says err "not decoded yet"
'

libraries() {
	readelf -d "$BUILD/bin/$1" | grep NEEDED | grep -oE 'LLVM|archive|dw|elf|opencsd' | LC_ALL=C sort -u | xargs
}

# Any tool may use zstd, msgpack and json-c.
while read -r tool wanted; do
	if [ "${HEAVY_RUNTIME-}" = emulator ]; then
		skip "$tool links only what it uses" 'the tools are wrapped'
	else
		check "$tool links only what it uses" 'libraries "$tool" >out && echo "$wanted" | same out'
	fi
done <<-EOF
	cs-calls archive dw elf
	cs-decode archive elf opencsd
	cs-idmap
	cs-insn LLVM archive elf
	cs-split archive elf
	spe-decode archive elf
	trace-cat
	trace-filter
	trace-fmt
	trace-info archive elf opencsd
	trace-pack archive elf
	trace-prof archive dw elf
	trace-shard
	trace-sort
	trace-stat
	trace-sym archive dw elf
EOF
finish
