# shellcheck shell=sh
# The frame of every t/*.t script: TAP output, and a fresh folder for each case.

TOP=$(cd "${0%/*}/.." && pwd)
BUILD=${BUILD:-$TOP/build}
DATA=$TOP/t/data
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
# HOME keeps the user's build-ID cache out of the results.
export TOP BUILD DATA PATH="$BUILD/bin:$TOP/t/tools:$PATH" HOME="$SCRATCH" LC_ALL=C \
	PYTHONDONTWRITEBYTECODE=1
unset DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH XDG_CACHE_HOME
cases=0

# check NAME SCRIPT
check() {
	cases=$((cases + 1))
	mkdir "$SCRATCH/$cases"
	if (cd "$SCRATCH/$cases" && eval "$2") >"$SCRATCH/log" 2>&1 </dev/null; then
		echo "ok $cases - $1"
	else
		echo "not ok $cases - $1"
		tail -n 40 "$SCRATCH/log" | sed 's/^/# /' >&2
	fi
}

skip() {
	cases=$((cases + 1))
	echo "ok $cases - $1 # SKIP $2"
	echo "# skipped: $1: $2" >&2
}

# check_with 'PROGRAM...' NAME SCRIPT: skips the case where a program is absent.
check_with() {
	for program in $1; do
		command -v "$program" >/dev/null || {
			skip "$2" "no $program"
			return
		}
	done
	check "$2" "$3"
}

# exits STATUS COMMAND...
exits() {
	wanted=$1
	shift
	"$@"
	got=$?
	[ "$got" -eq "$wanted" ] || {
		echo "exit status $got, expected $wanted: $*" >&2
		return 1
	}
}

# same FILE: the file equals standard input.
same() {
	diff -u - "$1"
}

# is WORD...: standard input is these words, on any number of lines.
is() {
	paste -s -d " " >got && echo "$*" | same got
}

# says FILE TEXT...: the file holds each text.
says() {
	said=$1
	shift
	for text; do
		grep -qF -- "$text" "$said" || {
			echo "no '$text' in:" >&2
			cat "$said" >&2
			return 1
		}
	done
}

finish() {
	echo "1..$cases"
}
