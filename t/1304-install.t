#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# The make that runs the tests must not pass its own settings on.
top_make() {
	env -i PATH="$PATH" HOME="$HOME" make -s -C "$TOP" "$@"
}

check 'install fills DESTDIR and PREFIX, and uninstall leaves only what was there' '
	to="$PWD/a stage/opt/at" && mkdir -p "$to/bin" && : >"$to/bin/other" &&
	top_make -o all install B="$BUILD" DESTDIR="$PWD/a stage" PREFIX=/opt/at &&
	ls "$to/bin" | grep -vx other >out && ls "$BUILD/bin" | same out &&
	ls "$to/share/bash-completion/completions" | same out &&
	for tool in armtrace cs-split; do cmp "$TOP/cmd/completion.bash" "$to/share/bash-completion/completions/$tool" || exit; done &&
	find "$to/share/man" -type f | sed "s,.*/man\(.\)/\(.*\.\1\)\$,\2," | sort >out &&
	ls "$TOP/man" | same out &&
	PYTHONPATH=$to/share/armtrace PYTHONDONTWRITEBYTECODE= /usr/bin/python3 -c "import armtrace" &&
	top_make uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/at &&
	find "a stage" ! -type d >out && echo "a stage/opt/at/bin/other" | same out
'

check 'the installed tools run the demo by themselves' '
	top_make -o all install B="$BUILD" PREFIX="$PWD/prefix" &&
	PATH=$PWD/prefix/bin:/usr/bin:/bin "$TOP/t/tools/demo" "$PWD/demo.html" >out && test -s demo.html &&
	says out "\$ armtrace " "cs-split " quicksort chase_list
'

# Any page that imports the module must work with nothing but the tools on PATH.
check 'under a prefix where Python does not look, the samples unpack and the Python examples run' '
	top_make -o all install B="$BUILD" PREFIX="$PWD/my prefix" && mv "my prefix" "moved prefix" &&
	unset PYTHONPATH && PATH="$PWD/moved prefix/bin:/usr/bin:/bin" && exits 1 /usr/bin/python3 -c "import armtrace" &&
	armtrace --data-dir >out && realpath "moved prefix/share/armtrace" | same out &&
	tar -xf "$(cat out)/samples.tar.gz" && cd samples &&
	grep -rl "^import armtrace" "../moved prefix/share/man" >pages && says pages armtrace-stream.5 &&
	while read -r page; do "$TOP/t/tools/examples" "$page" || [ $? -eq 77 ] || exit; done <pages
'

check 'armtrace says so if its data folder is missing' '
	top_make -o all install B="$BUILD" PREFIX="$PWD/p" && rm -r p/share/armtrace &&
	exits 1 p/bin/armtrace --data-dir >out 2>err && says err share/armtrace && [ ! -s out ]
'

check 'under the usual prefixes, the reader goes where Python looks' '
	top_make print-PYTHONDIR >out && top_make print-PYTHONDIR PREFIX=/usr >>out &&
	/usr/bin/python3 -c "import site; print(*site.getsitepackages(), sep=chr(10))" >known &&
	[ "$(grep -cFxf known out)" -eq 2 ]
'

check 'CC, CFLAGS and LDFLAGS reach every command, and add to the flags that we need' '
	top_make -n V=1 B="$PWD/b" CC=my-cc CFLAGS=-my-c LDFLAGS=-my-ld >plan &&
	grep -e " -o " plan >commands && exits 1 grep -v "^my-cc .*-std=c11.* -my-c" commands &&
	grep -v -e " -c " commands >links && exits 1 grep -v -e -my-ld links
'

check 'the msgpack library is found under either of its names' '
	mkdir old new &&
	printf "Name: m\nDescription: m\nVersion: 1\nLibs: %s\n" -lmsgpackc >old/msgpack.pc &&
	printf "Name: m\nDescription: m\nVersion: 1\nLibs: %s\n" -lmsgpack-c >new/msgpack-c.pc &&
	for name in old new; do
		top_make print-MSGPACK PKG_CONFIG="env PKG_CONFIG_LIBDIR=$PWD/$name pkg-config"
	done | xargs >out &&
	echo -lmsgpackc -lmsgpack-c | same out
'

check 'nothing is compiled until deps has finished, even under -j' '
	mkdir -p .ci cmd && cp "$TOP/Makefile" . && : >cmd/tool.c &&
	printf "#!/bin/sh\nsleep 0.2; : >installed\n" >.ci/packages && chmod +x .ci/packages &&
	top_make -C "$PWD" -j8 deps build/obj/cmd/tool.o CC="ls installed && true"
'
finish
