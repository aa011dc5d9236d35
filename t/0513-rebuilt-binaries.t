#!/bin/sh
# shellcheck disable=SC2016,SC2086
# Without a build ID, a file is tested against the samples.
. "${0%/*}/lib.sh"

RIGHT='first: ldr; str; cbz first; ret; second: add; ldr; str; ret'
REBUILT='first: nop; ldr; str; cbz first; second: ret; add; ldr; str'
SAMPLES='sample first load; sample first+4 store; sample first+8 branch; sample second+4 load; sample second+8 store'

# record CODE SAMPLES [SETTING...]: perf.data, with the code in root/bin/app.
record() {
	code=$1 samples=$2 && shift 2
	printf 'cpu 0 spe; image /bin/app 0x400000 build-id=; %s\nspe; %s\n' "$code" "$samples" |
		sed 's/sample [^;]*/& tid=100/g' | mkcapture "$@"
}

# builds [CODE]: also gives rebuilt/bin/app.
builds() {
	record "${1-$REBUILT}" 'pad' -r rebuilt && record "$RIGHT" "$SAMPLES"
}

# names NAME...: the rows on standard input have just these.
names() {
	trace-fmt -f jsonl | sed -n 's/.*"sym":"\([^"]*\)".*/\1/p' | sort -u >named &&
		for name; do echo "$name"; done | same named
}

check 'the right file gives its names, and a rebuilt one none' '
	builds && spe-decode --strict --symfs root perf.data | trace-sym --strict | names first second &&
	spe-decode --symfs rebuilt perf.data 2>err | trace-sym | names &&
	says err image-mismatch "rebuilt/bin/app is not the file that ran" "of 5 loads" &&
	exits 1 spe-decode --strict --symfs rebuilt perf.data >rows &&
	cat perf.data | spe-decode --unordered --symdir rebuilt | trace-sym --symdir rebuilt | names
'

check 'a later stage tests its own file, whatever the decoder had' '
	builds && for had in "" "--symfs rebuilt"; do
		spe-decode $had perf.data >rows 2>err && trace-sym --symfs root rows | names first second &&
		trace-stat --by dso,off rows | trace-sym --symfs rebuilt 2>>err | names && says err image-mismatch &&
		exits 1 trace-sym --strict --symfs rebuilt rows >named &&
		trace-prof --partial rows | exits 1 trace-prof --merge -f llvm --base text --symfs rebuilt || exit
	done
'

check 'so it notices a file that was rebuilt after the stream was stored' '
	builds && spe-decode --symfs root perf.data >rows && cp rebuilt/bin/app root/bin && trace-sym rows | names
'

check 'the search goes on to the right file' '
	builds && spe-decode --strict --symfs rebuilt --symdir root perf.data | trace-sym | names first second
'

check 'a load is no store' '
	builds "first: str; ldr; cbz first; ret; second: add; str; ldr; ret" &&
	spe-decode --symfs rebuilt perf.data | trace-sym | names
'

check 'no row is named before the proof comes, and no shard that lacks it names any' '
	builds && record "$RIGHT" "$(yes "sample first; " | head -n 17000 | tr -d "\n") spe; $SAMPLES" &&
	for how in "" --unordered "--shard 1/2"; do
		spe-decode $how --symfs rebuilt perf.data | trace-sym | trace-stat --by sym | names || exit
	done
'

check 'the kernel is tested too, but may have patched its jumps' '
	kernel() {
		echo "cpu 0 spe; image /vmlinux 0xffff800080000000 build-id= no-map; _text: $1
			map [kernel.kallsyms]_text _text 0x1000 pgoff=_text kernel
			spe; sample _text branch el=1; sample _text+4 load el=1; sample _text+8 store el=1" | mkcapture &&
			spe-decode --image root/vmlinux perf.data | trace-sym
	} &&
	kernel "nop; ldr; str" | names _text && kernel "ldr; add; add" | names
'

check 'what may be sampled in many ways, and a stray sample, refute nothing' '
	# ldadd, dc zva, ld1d, prfm, ldraa, stxr, svc and isb
	record "f: word 0xf8200020 0xd50b7420 0xa5e0a000 0xf9800000 0xf8200420 0xc8007c20; svc; isb; ldr; ret" "
		sample f load; sample f store; sample f+4 store; sample f+8 load; sample f+12 load; sample f+16 load
		sample f+20 store; sample f+24 branch; sample f+28 branch; sample f+32; sample f+36
		sample f+36 load subclass=0x40; sample f+32 branch" &&
	spe-decode --strict --symfs root perf.data | trace-sym --strict | names f
'
finish
