#!/bin/sh
# shellcheck disable=SC2016
# What a terminal gets, and a pipe does not.
. "${0%/*}/lib.sh"

ESCAPE=$(printf '\033')

table() {
	cat >rows <<-EOF
		{"type":"stat","sym":"first_$(printf %0100d 0)_last","percent":75.0}
		{"type":"stat","sym":"short","percent":25.0}
	EOF
}

# shown SETTINGS COMMAND: its output on a terminal of 60 columns.
shown() {
	script -qec "stty cols 60; LC_ALL=C $1 $2" /dev/null | tr -d '\r'
}

check 'a table fits the width, with both ends of a long name' '
	table && shown "TERM=xterm NO_COLOR=1" "trace-fmt rows" >out &&
	says out first_ _last 75.00 && ! grep -q "$ESCAPE" out && awk "length > 60 { exit 1 }" out
'

check 'percentages get bars, and headings colour' '
	table && sed -i 1d rows && shown "TERM=xterm NO_COLOR=" "trace-fmt rows" >out && says out "${ESCAPE}[1msym" "25.00 ${ESCAPE}[36m###"
'

check 'a dumb terminal gets what a pipe does' '
	table && TERM=xterm trace-fmt rows >want && says want "$(printf %0100d 0)" && shown TERM=dumb "trace-fmt rows" | same want
'
finish
