#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# Both list options as -x or --name. Every tool has the three left out, and armtrace(7) has them once.
particular() {
	grep -vxE -e '-h|-V|--help|--version|--strict' | sort -u
}

all_help() {
	"$1" --help
	[ "$1" != armtrace ] || armtrace --help | sed -En 's/^  ([a-z]+) .*/\1/p' | xargs -n 1 armtrace --help
}

help_options() {
	all_help "$1" | sed -En 's/^ +(-[[:alnum:]])?(, )?(--[a-z][a-z0-9-]*)?([[ ].*)?$/\1\n\3/p' | grep . | particular
}

# page_options FILE MACRO: the options on lines that start with the macro.
page_options() {
	grep "^\.$2" "$1" | grep -oE '[. ]Fl -?[[:alnum:]][[:alnum:]-]*' | sed 's/^.Fl /-/' | particular
}

version=$(sed -n 's/^VERSION = //p' "$TOP/Makefile")

for tool in "$BUILD"/bin/*; do
	tool=${tool##*/}
	check "$tool: --help and the page have the same options" '
		ls "$TOP/man/$tool.1" && help_options "$tool" >help &&
		page_options "$TOP/man/$tool.1" "" | comm -23 help - | sed "s/^/not in the page: /" >wrong &&
		page_options "$TOP/man/$tool.1" "It Fl" | comm -13 help - | sed "s/^/not in --help: /" >>wrong &&
		same wrong </dev/null
	'
	check "$tool: has --version, and refuses an unknown option with status 2" '
		"$tool" --version >out && says out "$version" &&
		exits 2 "$tool" --no-such-option >out 2>err && says err "$tool" && [ ! -s out ]
	'
done

check 'each page is named in the README, and each in section 1 has its tool' '
	(for page in "$TOP"/man/*; do
		name=${page##*/}
		says "$TOP/README" "${name%.*}(${name##*.})" || exit
		[ "${name##*.}" != 1 ] || ls "$BUILD/bin/${name%.*}" || exit
	done)
'

check 'references between our pages lead somewhere' '
	sed -En "s/^\.(.* )?Xr ((armtrace|cs-|spe-|trace-)[a-z-]*) ([0-9]).*/\2.\4/p" "$TOP"/man/* | sort -u >named &&
	[ -s named ] && (cd "$TOP/man" && xargs ls) <named
'

# field_lists PAGE...: prints each list that is mostly about fields of armtrace-stream(5), three or more.
field_lists() {
	awk 'NR == FNR { if (/^\.It Va /) for (i = 3; i <= NF; i++) field[$i]; next }
		/^\.Bl / { depth++; items[depth] = fields[depth] = 0; line[depth] = FNR }
		/^\.It / { items[depth]++; fields[depth] += $2 ~ /^(Va|Sy|Cm|Li)$/ && $3 in field }
		/^\.El/ { if (fields[depth] >= 3 && 2 * fields[depth] > items[depth]) print FILENAME ":" line[depth]; depth-- }
	' "$TOP/man/armtrace-stream.5" "$@"
}

check 'only armtrace-stream(5) lists the fields of records' '
	printf ".Bl -tag\n.It Sy pc\n.It Cm off\n.It Va sym , line\n.El\n" >page && field_lists page | is page:1 &&
	field_lists "$TOP"/man/*.[17] >out && same out </dev/null
'

# The `file` of a map is not the source file that trace-sym adds.
check 'and it lists none twice for one type' '
	awk "/^.Ss / { type = \$2 } /^.It Va / { for (i = 3; i <= NF; i += 2) print type, \$i }" \
		"$TOP/man/armtrace-stream.5" >all && says all "spe lat_total" &&
	awk "NF == 1 { common[\$1] } seen[\$0]++ || \$2 in common" all >twice && echo "map file" | same twice
'

# offered WORD...: what bash offers for the last word.
offered() {
	bash -c '. "$TOP/cmd/completion.bash"
		COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
		_armtrace "$1" "${@: -1}" "${@: -2:1}"
		echo "${COMPREPLY[*]}"' bash "$@"
}

check_with bash 'bash completes options, their values, folders and recipes' '
	mkdir tree && : >trace &&
	{
		offered cs-decode --eng &&
		offered cs-decode --engine "" &&
		offered cs-decode --engine = o &&
		offered trace-fmt -f j &&
		offered cs-decode --symfs tr &&
		offered armtrace sta &&
		offered armtrace top --symf &&
		offered armtrace -n last --bef &&
		offered armtrace profile -f b
	} >out &&
	printf "%s\n" --engine "native opencsd" opencsd jsonl tree stacks --symfs --before bolt | same out
'

check 'the help of a recipe has its options, and none that it refuses' '
	armtrace last --help >out && says out --before && says out --symfs && ! grep -e --inlines out &&
	exits 2 armtrace --before top list 2>err && says err "--before is not for list, only for: last" &&
	exits 2 armtrace list -nc3 2>err && says err "-c is not for list"
'

check 'the help of a recipe has nothing for the other kind of trace' '
	armtrace mem --help >out && says out --core && ! grep -e --unit -e --clock -e --spe out &&
	armtrace calls --help >out && says out --unit && ! grep -e "--core " -e --spe out &&
	armtrace slowest --help >out && says out "calls to show (default 3)"
'

check_with bash 'bash completes only what a recipe takes' '
	{
		offered armtrace top --c && offered armtrace mem --c && offered armtrace callers f --weight "" &&
		offered armtrace ca
	} >out && same out <<-EOF
		--children --count --comm --cpu --clock --core --coresight
		--count --comm --core
		insns cycles time
		callers callees calls
	EOF
'

check_with bash 'completion is set up for every tool' '
	bash -c ". \"\$TOP/cmd/completion.bash\" && complete -p" | sed "s/.* //" | sort >out &&
	ls "$BUILD/bin" | same out
'
finish
