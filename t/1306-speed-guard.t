#!/bin/sh
# shellcheck disable=SC2016
# t/bench/count, on stand-ins for the tools whose cost is known.
. "${0%/*}/lib.sh"

# tools FOLDER TURNS: the stages of the spe-sort benchmark, of which the last loops so many times.
tools() {
	mkdir "$1" && echo '#!/bin/sh' >"$1/spe-decode" &&
		printf '#!/bin/sh\nwhile [ $((i += 1)) -lt %s ]; do :; done\n' "$2" >"$1/trace-sort" && chmod +x "$1"/*
}

count() {
	"$TOP/t/bench/count" "$@" spe-sort >out 2>err
}

check_with valgrind 'the speed guard passes 2% more instructions, and fails 5% more' '
	tools old 1000 && tools near 1020 && tools slow 1050 && count --bin near --against old &&
	exits 1 count --bin slow --against old && says err "3% more instructions: spe-sort" && says out trace-sort
'

check_with valgrind 'a stage that fails is not taken for a fast one' '
	tools old 1 && tools new 1 && echo "exit 1" >>new/spe-decode &&
	exits 1 count --bin new --against old && says err failed spe-decode
'
finish
