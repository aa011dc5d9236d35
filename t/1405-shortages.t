#!/bin/sh
# shellcheck disable=SC2016,SC2086,SC2154,SC3045 # the cases set $places, a list of words
# A lack of memory, descriptors or permission never passes for a missing or stripped file.
. "${0%/*}/lib.sh"

# Gives the stream `rows`, and root/app, whose symbols and compressed lines are in debug/app.debug.
program() {
	mkdir root debug && cp "$DATA/spe/root/usr/bin/story" root/app && chmod u+w root/app &&
		head -c 3000000 /dev/zero >zeros &&
		aarch64-linux-gnu-objcopy --only-keep-debug --add-section .debug_ranges=zeros root/app whole &&
		aarch64-linux-gnu-objcopy --compress-debug-sections whole debug/app.debug &&
		aarch64-linux-gnu-objcopy --strip-all root/app &&
		echo '{"type":"x","dso":"/app","off":2544}' | trace-cat >rows
}

# all_or_failure OPTION CAUSE LIMIT...: under each ulimit, trace-sym gives all names or tells the cause.
all_or_failure() {
	option=$1 cause=$2 && shift 2
	trace-sym $places rows >wanted && trace-fmt wanted | grep -q story.c:36 || return
	for limit; do
		(ulimit "$option" "$limit" && exec trace-sym $places rows) >got 2>err
		case $? in
		0) cmp wanted got && same err </dev/null && touch passed ;;
		1) says err "$cause" && ! grep -e missing -e stripped -e damaged err && touch failed ;;
		esac || return
	done
	test -e passed && test -e failed
}

if [ -z "${HEAVY_RUNTIME-}" ]; then
	check_with aarch64-linux-gnu-objcopy 'too little memory' '
		program && places="--symfs root --symdir debug" &&
		least=$(for v in $(seq 4000 4000 200000); do
			(ulimit -v $v && exec trace-sym --help) >/dev/null 2>&1 && echo $v && break
		done) &&
		all_or_failure -v "out of memory" $(seq $((least - 4000)) 500 $((least + 8000)))
	'
	check_with aarch64-linux-gnu-objcopy 'too few descriptors' '
		program && tar -czf debug.tar.gz debug && exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&- &&
		for places in "--symfs root --symdir debug" "--symfs root --symdir debug.tar.gz"; do
			all_or_failure -n "Too many open files" 4 5 6 7 8 9 32 || exit
		done
	'
else
	skip 'too little memory, or too few descriptors' "under a $HEAVY_RUNTIME"
fi

# Root may read anything, unless it gives that up.
plainly() {
	if [ "$(id -u)" -eq 0 ]; then setpriv --bounding-set -dac_override,-dac_read_search "$@"; else "$@"; fi
}

if plainly true 2>/dev/null; then
	check_with aarch64-linux-gnu-objcopy 'a file or folder that may not be read is named' '
		program && for closed in debug debug/app.debug root; do
			chmod 0 $closed && plainly trace-sym --symfs root --symdir debug rows >got 2>err
			chmod 755 $closed && says err unreadable "$PWD/$closed could not" "Permission denied" || exit
		done
	'
else
	skip 'a file or folder that may not be read is named' 'root cannot give up its rights here'
fi
finish
