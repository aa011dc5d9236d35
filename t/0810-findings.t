#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# Each line is a code and a severity.
perl -ne 'print "$1 \L$2\n" if /^FINDING\(\w+, "(.*?)", (\w+),/' "$TOP/common/base/findings.def" |
	sort -u >"$SCRATCH/defined"
perl -ne '/^\.It Sy (\S+) Pq (.*)/ and map { print "$1 $_\n" } split " or ", $2' \
	"$TOP/man/armtrace-findings.7" | sort -u >"$SCRATCH/listed"

codes() {
	cut -d ' ' -f 1 "$SCRATCH/$1" | sort -u
}

check 'the manual lists the codes of the catalogue, and no others' '
	codes defined >defined && test -s defined && codes listed | same defined
'

check 'and gives each a severity that it is defined with' '
	comm -12 "$SCRATCH/defined" "$SCRATCH/listed" >"$SCRATCH/agreed" && codes agreed >agreed && codes listed | same agreed
'

# Titles, comments and denials do not count.
check 'the source uses every entry of the catalogue' '
	sed -n "s/^FINDING(\([A-Z0-9_]*\),.*/FINDING_\1/p" "$TOP/common/base/findings.def" | sort >defined &&
	grep -rhow --include="*.[ch]" "FINDING_[A-Z0-9_]*" "$TOP/cmd" "$TOP/common" | sort -u | comm -23 defined - >unused &&
	same unused </dev/null
'

check 'some test expects each code' '
	cat "$TOP"/t/*.t "$TOP"/t/unit/*.c | perl -pe "s/^\s*(check \x27.*?\x27|#.*)|! *(grep|says|raises)[^&]*//g" >tests &&
	for code in $(codes defined); do
		grep -Eq -- "(^|[^a-z-])$code([^a-z-]|\$)" tests || echo "$code"
	done >untested && same untested </dev/null
'
finish
