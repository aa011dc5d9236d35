#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

# long FIRST PERIOD [REGISTERS]: one chunk of $bytes or 3.5 MB, which is several jobs.
long() {
	for part in "first:$1" "period:$2"; do
		mkcapture format=bare -o "${part%%:*}" <<-EOF || return
			cpu 0 ete
			image /bin/app 0x400000
			main: nop; cbz main; ret
			trace raw; ${part#*:}
		EOF
	done
	python3 -c 'import sys
period = open("period", "rb").read()
sys.stdout.buffer.write(open("first", "rb").read() + period * (int(sys.argv[1]) // len(period)))' "${bytes-3500000}" |
		cs-split --raw=none | cs-idmap --unit "ete,TRCCONFIGR=0x841${3-}" >chunks
}

# The rows are the same whatever the number of workers.
agree() {
	for jobs in 1 2 5; do
		cs-decode -j $jobs --image root/bin/app "$@" chunks >flow &&
			trace-fmt -f csv -t flow -F kind,tid,ts,start,target flow | cksum >"sum$jobs" || return
	done
	cmp sum1 sum2 && cmp sum1 sum5 &&
		trace-stat -t flow --by kind,tid --agg count flow | trace-fmt -f csv -t stat >totals
}

loop="atoms E E N E; ignore 97; addr main form=64; atoms N E; addr main form=64"

check 'a long chunk is split at its syncs' '
	long "sync" "sync; addr main el=0 cid=7; ts 9; $loop" && agree &&
	[ "$(grep -c . totals)" = 2 ] && says totals range,7,
'

check 'what a sync does not repeat still reaches later pieces' '
	long "sync; addr main el=0 cid=7; ts 9" "sync; addr main el=0; $loop" && agree &&
	[ "$(grep -c . totals)" = 2 ] && says totals range,7,
'

check 'a long chunk with one sync is decoded whole' '
	long "sync; addr main el=0 cid=7" "$loop" && agree &&
	[ "$(grep -c . totals)" = 2 ] && says totals range,7,
'

check 'speculation runs on across pieces' '
	long "sync; addr main el=0 cid=7" "$loop" ,TRCIDR8=5 && agree && says totals range,7,
'

# Counts are the same rows each time, and have the same sums whatever the number of workers.
# Only one worker gives the same bytes too, since a column's encoding follows the worker's cache.
counts_agree() {
	for jobs in 1 2 5; do
		cs-decode -j $jobs --count=thread "$@" >counts && trace-fmt -f jsonl counts >rows &&
			cs-decode -j $jobs --count=thread "$@" >again && trace-fmt -f jsonl again | cmp - rows &&
			{ [ $jobs != 1 ] || cmp counts again; } &&
			trace-stat -t flow --by kind,tid,start,taken --agg count --sort kind,tid,start,taken counts |
			trace-fmt -f csv -t stat >"sums$jobs" || return
	done
	cmp sums1 sums2 && cmp sums1 sums5 && says sums1 range,
}

check 'counts are not kept from a wrong guess' '
	bytes=18000000 && long "sync; addr main el=0 cid=7; ts 9" "sync; addr main el=0; $loop" &&
	counts_agree --image root/bin/app chunks
'

check 'workers keep their counts from job to job' '
	cs-split "$DATA/coresight/etm4-percpu/perf.data" | cs-idmap | cut-chunks 9 >chunks &&
	counts_agree --symfs "$DATA/coresight/root" chunks
'

check 'many small chunks keep their order under both engines' '
	cs-split "$DATA/coresight/etm4-percpu/perf.data" | cs-idmap | cut-chunks 9 >chunks &&
	for options in "-j 1" "-j 4" "-j 4 --engine opencsd"; do
		cs-decode $options --symfs "$DATA/coresight/root" chunks >flow &&
		trace-fmt -f csv -t flow -F cpu,tid,start,end flow | cksum >>sums || exit 1
	done &&
	[ "$(uniq sums | wc -l)" = 1 ]
'
finish
