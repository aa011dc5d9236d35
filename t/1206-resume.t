#!/bin/sh
# shellcheck disable=SC2016
# --resume saves work, and never changes the answer.
. "${0%/*}/lib.sh"

# record FILE ROOT FUNCTION LATENCY [BUILD_ID]: two samples. The sizes do not depend on the words.
record() {
	mkcapture -o "$1" -r "$2" <<-EOF
		cpu 0 spe
		image /bin/app 0x400000 build-id=${5-}
		$3: ldr; add; ret
		spe 0
		sample $3 load tid=100 va=0x9000 total=$4 ts=100
		sample $3 load tid=100 va=0x9008 total=$4 ts=101
	EOF
}

# Makes bin/armtrace, whose decoder adds a line to `runs` each time.
count_runs() {
	mkdir bin && ln -s "$BUILD"/bin/* bin && rm bin/armtrace bin/spe-decode && cp "$BUILD/bin/armtrace" bin &&
		printf '#!/bin/sh\necho >>runs\nexec "%s" "$@"\n' "$BUILD/bin/spe-decode" >bin/spe-decode &&
		chmod +x bin/spe-decode
}

# resumed RUNS WORD...: so many jobs run, and the result is that of a plain run.
resumed() {
	runs=$1
	shift
	[ -d bin ] || count_runs || return
	: >runs && armtrace top -f csv "$@" >want 2>err && bin/armtrace top -f csv --resume kept "$@" >out 2>err &&
		same want <out && wc -l <runs >count && echo "$runs" | same count
}

check 'a result is kept while its files are the same, touched, copied or in another order' '
	record a root parse 10 && record b root parse 20 && resumed 2 --symfs root a b && says out parse &&
	resumed 0 --symfs root a b && touch a root/bin/app && cp b new && mv new b && resumed 0 --symfs root b a &&
	cp a c && resumed 1 --symfs root c a b
'

check 'a capture that is replaced by one of the same size and time is decoded again' '
	record a root parse 10 && record b root parse 20 && record new root parse 30 &&
	touch -d 2001-01-01 a new && resumed 2 --symfs root a b &&
	test "$(wc -c <a)" = "$(wc -c <new)" && cp -p new a && resumed 1 --symfs root a b && says out ,100
'

check 'the same holds where only stamps were kept' '
	record a root parse 10 && record new root parse 30 && touch -d 2001-01-01 a new && cp a b && echo text >c &&
	sleep 3 && exits 1 env TMPDIR="$PWD" armtrace top -f csv -j 2 --symfs root a b c && mv armtrace.* kept &&
	cp -p new a && resumed 1 --symfs root a b
'

for option in "--symfs now" "--symdir now" "--image now/bin/app"; do
	check "a binary of $option that is replaced is read again" '
		record a now parse 10 && record other renamed check 10 && resumed 1 $option a && says out parse &&
		touch -r now/bin/app renamed/bin/app && cp -p renamed/bin/app now/bin &&
		resumed 1 $option a && says out check && resumed 0 $option a
	'
done

for option in --symfs --symdir; do
	check "a binary that comes to a $option, or goes, is noticed" '
		record a root parse 10 && mkdir -p now/bin && resumed 1 $option now a && ! grep parse out &&
		echo notes >now/README && resumed 0 $option now a &&
		cp root/bin/app now/bin && resumed 1 $option now a && says out parse &&
		rm now/bin/app && resumed 1 $option now a && ! grep parse out
	'
done

check 'a binary that comes to its recorded path on this host, or goes, is noticed' '
	mkcapture -o a <<-EOF &&
		cpu 0 spe
		image $PWD/app 0x400000
		parse: ldr; ret
		spe 0
		sample parse load tid=100 va=0x9000 total=10 ts=100
	EOF
	resumed 1 a && ! grep parse out && cp "root$PWD/app" app && resumed 1 a && says out parse &&
	resumed 0 a && rm app && resumed 1 a && ! grep parse out
'

check 'an archive of binaries that is replaced is read again' '
	record a root parse 10 && record other renamed check 10 &&
	tar -C root -cf now.tar . && resumed 1 --symfs now.tar a && says out parse &&
	tar -C renamed -cf now.tar . && resumed 1 --symfs now.tar a && says out check
'

check 'a file that comes to the build-ID cache, and another cache, are noticed' '
	record a root parse 10 aabbccdd && export PERF_BUILDID_DIR="$PWD/cache" && resumed 1 a && ! grep parse out &&
	mkdir -p cache/.build-id/aa && cp root/bin/app cache/.build-id/aa/bbccdd.debug &&
	resumed 1 a && says out parse && PERF_BUILDID_DIR=$PWD/other && resumed 1 a && ! grep parse out
'

check 'a change inside a capture that is a folder is noticed' '
	mksnapshot snap && resumed 0 snap/snapshot.ini && cp out first &&
	mkcapture -o snap/trace.bin -r snap format=bare <<-EOF &&
		cpu 0 id=0x10
		image /mem/code.bin 0x8000 flat
		main: nop 2; bl work; b main
		work: ret
		trace
		start main; atoms E
	EOF
	resumed 0 snap/snapshot.ini && ! cmp -s first out
'

check 'a result that is cut short, or is of another version, is not used' '
	record a root parse 10 && resumed 1 --symfs root a &&
	for file in kept/*; do truncate -s "<$(($(wc -c <"$file") * 9 / 10))" "$file"; done &&
	resumed 1 --symfs root a &&
	{ [ "${HEAVY_RUNTIME-}" != emulator ] || exit 0; } &&
	version=$(armtrace --version | sed "s/.* //") &&
	sed -i "s/$version/$(echo "$version" | tr 0-9 1-90)/g" bin/armtrace && resumed 1 --symfs root a
'
finish
