#!/bin/sh
# shellcheck disable=SC2016
# What the decoders leave out when asked to changes no result.
. "${0%/*}/lib.sh"
. "$TOP/t/capture.sh"

PLACES=kind,start,end,last,insns,branch,indirect,taken,isa,dso,off,suspect

decode() {
	cs-split "$capture" | cs-idmap | cs-decode --symfs "$root" "$@" 2>/dev/null
}

sums() {
	trace-stat -t flow --by "$1" --agg 'count,sum(insns),sum(cycles)' --sort "$1" | trace-fmt -f csv -t stat
}

profiles() {
	cat >rows && trace-prof --partial rows | trace-prof --merge --partial | trace-fmt -f csv -t profile | sort
}

accounts() {
	trace-filter 'type == "source" || type == "binary" || type == "finding"' | trace-fmt -f jsonl
}

# counts_agree CAPTURE ROOT
counts_agree() {
	capture=$1 root=$2
	decode >plain
	sums $PLACES <plain >want && test -s want &&
		decode --count | sums $PLACES | same want && decode --count -j 3 | sums $PLACES | same want &&
		sums $PLACES,cpu,id,pid,tid,comm,el <plain >want &&
		decode --count=thread | sums $PLACES,cpu,id,pid,tid,comm,el | same want &&
		profiles <plain >want && decode --count=path | profiles | same want &&
		cs-calls --symfs "$root" plain | rows call tid,sym,begin,duration,total_insns,via,until >want &&
		decode --for-stacks | cs-calls --symfs "$root" | rows call tid,sym,begin,duration,total_insns,via,until | same want &&
		cs-calls -f folded --symfs "$root" plain >want 2>/dev/null &&
		decode --for-stacks -j 3 | cs-calls -f folded --symfs "$root" 2>/dev/null | same want &&
		accounts <plain >want && decode --for-stacks | accounts | same want
}

for seed in 1 2 3 4 5 6 7 8 13 14; do
	check "counted rows equal the rows one by one, for random program $seed" '
		random-trace $seed truth | mkcapture && counts_agree perf.data root
	'
done

# Nothing in these is inlined, so --inlines only makes cs-calls follow the calls one by one.
for seed in 1 2 7; do
	check "calls that are summed in nests give the same stacks, for random program $seed" '
		random-trace $seed truth | mkcapture && capture=perf.data root=root && decode >plain &&
		cs-calls -f folded --inlines --symfs root plain >want 2>/dev/null &&
		cs-calls -f folded --symfs root plain 2>/dev/null | same want
	'
done

for seed in 1 2 3; do
	check "and when its trace is damaged, $seed" '
		random-trace 14 truth | mkcapture && size=$(wc -c <perf.data) &&
		for k in 1 2 3 4; do
			printf "\\$((seed * 100 + k * 11))" | dd of=perf.data bs=1 seek=$((size / 3 + seed * 97 + k * 131)) conv=notrunc status=none
		done && counts_agree perf.data root
	'
done

for name in etm4-percpu ete-trbe ete-truncated etm4-a32 pie-fork-exec return-stack switch-tid; do
	check "and for $name" 'counts_agree "$DATA/coresight/$name/perf.data" "$DATA/coresight/root"'
done

check 'counting does count, and the tools that need an order refuse it' '
	capture=$DATA/coresight/etm4-percpu/perf.data root=$DATA/coresight/root && decode --count >counted &&
	[ "$(rows flow start <counted | wc -l)" -lt $(($(decode | rows flow start | wc -l) / 4)) ] &&
	exits 1 cs-calls counted 2>err >out && says err "leave --count out" && exits 1 cs-insn counted >out
'

check 'a profile of one thread has its edges' '
	capture=$DATA/coresight/pie-fork-exec/perf.data root=$DATA/coresight/root &&
	tid=$(decode | trace-filter --first 1 --read-all "kind == \"range\"" | rows flow tid) &&
	decode | trace-filter "tid == $tid" | profiles >want &&
	decode --count=thread,path | trace-filter "tid == $tid" | profiles | same want
'

check 'a table whose keys counting would lose is not counted' '
	capture=$DATA/coresight/etm4-percpu/perf.data root=$DATA/coresight/root &&
	for key in tid time target el; do
		decode | trace-stat --by $key --agg "insns=sum(insns)" --having "insns > 0" | rows stat $key,insns | sort >want &&
		armtrace top -c 9999 -f jsonl --by $key --symfs "$root" "$capture" | rows stat $key,insns | sort | same want || exit
	done
'

check 'spe-decode -F gives the same values for the fields that it keeps' '
	set -- --symfs "$DATA/spe/root" "$DATA/spe/cpu-context/perf.data" &&
	spe-decode "$@" | trace-sym >all &&
	for fields in sym,lat_total op,events,source tid,comm,time va,pa,data_sym target,target_off,taken; do
		rows spe $fields <all >want && spe-decode -F $fields "$@" | trace-sym | rows spe $fields | same want || exit
	done &&
	spe-decode -F op "$@" | rows spe pc | sort -u | xargs | is
'
finish
