# shellcheck shell=sh
# For the tests of what a terminal gets.

ESCAPE=$(printf '\033')
unset NO_COLOR PAGER LESS
export TERM=xterm ARMTRACE_PAGER=

# shown COLUMNS COMMAND: both outputs of the shell command, on a terminal. It keeps the exit status.
shown() {
	SHELL=/bin/sh timeout 60 script -qec "stty cols $1; $2" /dev/null >typescript
	ended=$?
	tr -d '\r' <typescript
	return $ended
}

uncoloured() {
	sed "s/$ESCAPE\[[0-9]*m//g"
}

# fits COLUMNS FILE: no line is wider, and colours are its only control characters.
fits() {
	uncoloured <"$2" | python3 -c 'import re, sys
for line in sys.stdin.buffer.read().decode().split("\n"):
    assert len(line) <= int(sys.argv[1]) and not re.search("[\0-\37\x7f-\x9f]", line), line' "$1"
}
