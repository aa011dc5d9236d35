#!/bin/sh
# shellcheck disable=SC2016
# The report's page in headless Chromium, at 1024 pixels. The scenes are in t/page/scenes.py.
. "${0%/*}/lib.sh"

ETM="--symfs $DATA/coresight/root $DATA/coresight/etm4-percpu/perf.data"

hostile_capture() {
	mkcapture <<-"EOF"
		task 100 $'</script><img src=x>' exec
		image $'/bin/<img src=x>' 0x400000
		label $'<img src=x onerror=alert(1)></script><!--\x27; touch owned #'
		bl 0x400008; brk
		label $'--output=<img src=x onerror=alert(1)></script><!--'
		bl 0x400010; ret
		label $'a$(touch owned)\x1b\n\xe2\x80\xae\xff<img src=x onerror=alert(1)></script><!--'
		nop; ret
		trace; start 0x400000; atoms EEE; addr 0x40000c
	EOF
}

long_capture() {
	mkcapture <<-EOF
		image /bin/app 0x400000
		main: nop; b .far; nop 400000; .far: nop; brk
		trace; start main; atoms E; exception irq .far+4
	EOF
}

# scene NAME DESCRIPTION
scene() {
	if [ -n "${HEAVY_RUNTIME-}" ]; then
		skip "$2" 'the page is the same in every build'
	else
		check_with 'chromium chromedriver' "$2" "/usr/bin/python3 \"\$TOP/t/page/scenes.py\" $1 && test ! -e owned"
	fi
}

check 'the reports are made' '
	cd .. && armtrace report -o etm.html $ETM && armtrace stacks $ETM >etm.folded &&
	armtrace top -f csv $ETM >etm.top && armtrace slowest quicksort -f csv $ETM >etm.slowest &&
	armtrace report -o spe.html --symfs "$DATA/spe/root" "$DATA/spe/cpu-context/perf.data" &&
	armtrace report -o firmware.html --raw=none --unit itm --clock 72MHz --image "$DATA/firmware/fw.elf" "$DATA/firmware/swo.bin" &&
	hostile_capture && armtrace report -o hostile.html --symfs root perf.data &&
	long_capture && armtrace report -o long.html --no-source --symfs root perf.data
'

scene every_view 'every view fits, fetches nothing, and shows the numbers of its command'
scene flame 'the flame graph searches, zooms and inverts, and Back and links work'
scene timeline 'the timeline pans and zooms, and jumps to a slow call'
scene function 'functions sort, and lead to callers, callees and code'
scene keyboard 'the keyboard is enough'
scene samples 'slow loads lead to their line, and a shared line is drawn by offset and thread'
scene firmware 'firmware has its console, its interrupts over time, and its PC samples'
scene abridged 'code that is left out is marked, and the page says what it lacks'
scene themes 'it is dark where the system is, and can be switched'
scene hostile 'names stay text, in the page and in its commands'
finish
