#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

SAMPLE='sample 4 load tid=100 ts=1'
CODE='image /bin/app 0x400000
main: nop; b main'

# advises SCRIPT RECORDED ADVISED: a capture made by `perf record RECORDED` gets the advice ADVISED.
advises() {
	printf '%s\ncommand perf record %s\n' "$1" "$2" | mkcapture && mkdir -p root || return
	trace-info --symfs root perf.data | tee out | sed -n 's/^record  *//p' >got
	echo "$3" | same got || { cat out && false; }
}

check 'a full buffer: -m grows, wherever and however it was given' '
	full="cpu 0 spe; spe flags=truncated; $SAMPLE" &&
	advises "$full" "-e arm_spe// ./app -m 1" "perf record -e arm_spe// -m ,64M ./app -m 1" &&
	advises "$full" "-e arm_spe// -o -m -- ./app" "perf record -e arm_spe// -o -m -m ,64M -- ./app" &&
	advises "$full" "-am16,64M -e arm_spe//" "perf record -am16,256M -e arm_spe//" &&
	advises "$full" "--mmap-pages=8,32768 -e arm_spe// ls" "perf record --mmap-pages=8,512M -e arm_spe// ls"
'

check 'lost records: the first size grows' '
	advises "cpu 0 spe; lost 3; spe; $SAMPLE" "-m ,4M -e arm_spe// ls" "perf record -m 8M,4M -e arm_spe// ls"
'

check 'terms are added and dropped, and the others stay' '
	advises "capture options=pct_enable,load_filter,pa_enable config2=9; cpu 0 spe; spe; sample 4 tid=100" \
		"-e cpu/event=1/,arm_spe_0/ts_enable=0,pct_enable=1,load_filter,pa_enable,min_latency=9/u -- \"a b\"" \
		"perf record -e cpu/event=1/,arm_spe_0/pa_enable,ts_enable=1,jitter=1/u -- '\''a b'\''"
'

check 'collisions: the period grows' '
	advises "capture period=10000; cpu 0 spe; spe flags=collision; $SAMPLE" "-e arm_spe// -c 10000 ls" \
		"perf record -e arm_spe// -c 40000 ls"
'

check 'no context and no data mappings: as root, with -d' '
	advises "cpu 0 spe; spe; sample 4 load va=8 ts=1" "-e arm_spe// ls" "sudo perf record -e arm_spe// -d ls"
'

check 'CoreSight without times or threads' '
	advises "capture options=retstack
$CODE
trace; start main; atoms E9" "-e cs_etm/@tmc_etr0,retstack/u ls" \
		"perf record -e cs_etm/@tmc_etr0,retstack,contextid=1,timestamp=1/u ls"
'

check 'an overflow: less trace' '
	advises "$CODE
trace; start main; atoms E9; overflow" "-e cs_etm/cycacc=1,timestamp,branch_broadcast/u ls" \
		"perf record -e cs_etm/timestamp/u ls"
'

check 'no trace came: the filter and the sink go, or a snapshot is taken' '
	advises "$CODE" "-e cs_etm/@tmc_etr0/u --filter \"filter f @ app\" ls" "perf record -e cs_etm//u ls" &&
	advises "capture snapshot
$CODE" "-aS -e cs_etm//u ls" "perf record -a -e cs_etm//u --snapshot=e ls"
'

check 'with no recorded command, an example' '
	echo "cpu 0 spe; spe flags=truncated; $SAMPLE; feature 11 none" | mkcapture && trace-info perf.data >out &&
	grep "^record  *perf record -e arm_spe/.* -m ,64M --no-buildid-mmap -- ./app  # an example" out
'

check 'ordinary samples: a command that would trace' '
	printf "capture no-info\nfeature 12 none\n" | mkcapture && /usr/bin/python3 -c "if True:
		data = open(\"perf.data\", \"rb\").read()
		open(\"perf.data\", \"wb\").write(data.replace(b\"cs_etm\", b\"cycles\"))" &&
	exits 1 trace-info perf.data >out && says out no-trace && grep -q "^record .*-e cs_etm//u" out
'

RUN='trace; start main; atoms E'

# advised COMMAND: trace-info advises this for perf.data.
advised() {
	trace-info --symfs root perf.data | tee out | sed -n 's/^record  *//p' >got
	echo "$1" | same got || { cat out && false; }
}

check 'simpleperf gets a larger buffer, in its own words' '
	record format=simpleperf <<-EOF &&
		command simpleperf record -e cs-etm:u -f 10 --aux-buffer-size 32M ./app
		trace flags=truncated; start main; atoms E
	EOF
	advised "simpleperf record -e cs-etm:u -f 10 --aux-buffer-size 128M ./app"
'

check 'kernel code that is missing: --kcore' '
	record kernel <<-EOF &&
		command perf record -e cs_etm// -a sleep 1
		map [kernel.kallsyms]_text 0xffff800080000000 0x100000 kernel
		$RUN; start 0xffff800080001000 el=1; atoms E
	EOF
	advised "perf record -e cs_etm// -a --kcore sleep 1"
'

check 'more CPUs than the header has IDs: -C 0-47' '
	printf "cpu 0-49\ncommand perf record -e cs_etm//u -C 0-49 ls\n$RUN\n" | record hwid=none &&
	advised "perf record -e cs_etm//u -C 0-47 ls"
'

check 'two CPUs with one ID in the buffer of a thread: no --per-thread' '
	record per-thread options=timestamp <<-EOF &&
		cpu 0-1 id=0x10
		command perf record --per-thread -e cs_etm/timestamp/u ls
		hwid 0 0x10; hwid 1 0x10
		$RUN
	EOF
	advised "perf record -e cs_etm/timestamp/u ls"
'

check 'a binary matched by name only: the table of build IDs, and nothing that turns it off' '
	for options in "" -z "-Bz3 --buildid-mmap" "--no-buildid -o -" "--no-buildid-mmap --compression-level=2"; do
		echo "build-id /bin/app; command perf record -e cs_etm//u $options ls; $RUN" | record &&
		advised "perf record -e cs_etm//u --no-buildid-mmap ls" || exit
	done
'

check 'missing code: armtrace pack, and nowhere perf archive or --buildid-mmap' '
	echo "$RUN" | record && rm root/bin/app && exits 1 trace-info --strict perf.data >out &&
	says out image-missing "armtrace pack" &&
	! grep -e "perf archive" -e " --buildid-mmap" out "$TOP/common/base/findings.def"
'

check 'no kcore in a pipe' '
	record kernel <<-EOF &&
		command perf record -o - -e cs_etm// -a
		map [kernel.kallsyms]_text 0xffff800080000000 0x100000 kernel
		$RUN; start 0xffff800080001000 el=1; atoms E
	EOF
	advised "perf record -e cs_etm// -a --kcore"
'

check 'ETMv3 is not asked for timestamps or threads, which perf refuses' '
	trace-info --symfs "$DATA/coresight/root" "$DATA/coresight/etm3/perf.data" >out &&
	says out no-time && ! grep ^record out
'

# perf 7.2 stores nothing but its own path.
BARE='command /usr/bin/perf'
EXAMPLE='--no-buildid-mmap -- ./app  # an example: the recorded command is not known'

check 'with no options stored, the advice starts from the settings of the event' '
	echo "$BARE; $RUN; overflow" | record per-thread options=cycacc,timestamp,retstack config2=0x1200000034 &&
	advised "perf record -e cs_etm/timestamp,retstack,sinkid=0x34,configid=0x12/u --per-thread $EXAMPLE" &&
	says out strobing &&
	echo "$BARE" | record snapshot options=timestamp &&
	advised "perf record -e cs_etm/timestamp/u --snapshot=e $EXAMPLE" &&
	echo "cpu 0 spe; $BARE; spe; $SAMPLE" | mkcapture options=ts_enable,jitter,load_filter period=777 &&
	advised "perf record -e arm_spe/ts_enable,jitter/u -c 777 $EXAMPLE"
'

check 'with no options stored, address filters are not denied, and a sound capture gets no advice' '
	echo "$BARE; trace; start main; ts 1; atoms E" | record && trace-info --symfs root perf.data >out &&
	grep "^filters .*address filters not known" out && ! grep ^record out &&
	echo "$RUN" | record && trace-info --symfs root perf.data >out && ! grep "not known" out
'

check 'with no options stored, a profile still tells of strobing' '
	echo "$BARE; $RUN" | record config2=0xa7c3dddd00000000 &&
	armtrace profile -f autofdo --symfs root perf.data >out 2>err && says err partial-view &&
	echo "$BARE; $RUN" | record config2=0xa7c3dddd &&
	armtrace profile -f autofdo --symfs root perf.data >out 2>err && ! grep partial-view err
'

check 'ordinary samples: the recorded command, with trace in place of its events' '
	echo "command perf record -ag -k mono --threads=2 -F 99 -e cycles -e faults --filter f -o out -- ./app -F 1" | record no-info &&
	sed -i s/cs_etm/cycles/g perf.data && advised "perf record -a -o out -e cs_etm//u -m ,64M --no-buildid-mmap -- ./app -F 1" &&
	says out no-trace "command   perf record -ag" && ! grep "^format.*CoreSight" out &&
	echo "command simpleperf record -f 1000 -g --app a.b" | record no-info format=simpleperf &&
	sed -i "s/cs.etm/cycles/g" perf.data && advised "simpleperf record --app a.b -e cs-etm:u"
'
finish
