#!/bin/sh
# shellcheck disable=SC2016
# An image that changes while a tool has it open.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"
. "${0%/*}/faults.sh"

# A tool opens the FIFO only when it has read all before it, and so has met the image.
for tool in cs-insn "cs-calls -f folded" "cs-calls -i" "trace-prof -f lcov -o profile"; do
	check "$tool fails if an image shrinks while in use" '
		decoded && mkfifo more && trace-filter "off < 0x200" rows >first &&
		{ { : >root/usr/bin/demo && cat rows; } >more & } &&
		exits 1 $tool first more >out 2>err && wait && says err "demo shrank" && test ! -e profile
	'
done
finish
