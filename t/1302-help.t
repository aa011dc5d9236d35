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

check_with bash 'completion is set up for every tool' '
	bash -c ". \"\$TOP/cmd/completion.bash\" && complete -p" | sed "s/.* //" | sort >out &&
	ls "$BUILD/bin" | same out
'
finish
