#!/bin/sh
# shellcheck disable=SC2016
# A user who records as we advise must not be warned about it. mkrecording models perf.
. "${0%/*}/lib.sh"

# Prints each whole command: one that names an event and a program. trace-info(1) also shows the
# command that a sample was made with, which is no advice.
recommended() {
	perl -0777 -ne 's/"\s+"//g; s/\\e\n\s*//g; s/^command .*//mg;
		print "$&\n" while /perf record -e [^\n"]*? -- (\.\/\w+|sleep 1)/g' "$@" | sort -u
}

# record VERSION COMMAND: perf.data and root/, afresh.
record() {
	rm -rf perf.data root && eval "mkrecording $1 $2"
}

# Nothing is wrong with perf.data. Snapshot mode has three notes that only say what it is.
sound() {
	trace-info --symfs root perf.data >report && grep "^binaries .* needed" report &&
		! grep -E "^(stop|loss|skew|note|error|record) " report | grep -vE "^note +(snapshot|buffer-wrap|late-sync)," &&
		armtrace top --strict --symfs root perf.data >out 2>err && says out main gettime && same err </dev/null
}

recommended "$TOP/README" "$TOP"/man/* "$TOP/common/base/findings.def" >"$SCRATCH/commands"

check 'the commands are found, in the pages and in the findings' '
	says "$SCRATCH/commands" cs_etm//u --kcore " -Se " pa_enable &&
	recommended "$TOP/common/base/findings.def" >out && says out cs_etm//u --kcore arm_spe/
'

while read -r command; do
	check "no warning after $command" '
		record 6.12 "$command" && sound && record 7.2 "$command" && sound
	'
done <"$SCRATCH/commands"

while read -r version options; do
	check "perf $version record $options: the advised command cures it at once" '
		record "$version" "perf record $options -- ./app" && ! sound &&
		advice=$(sed -n "s/^record  *//p" report) && record "$version" "$advice" && sound
	'
done <<-EOF
	6.12 -e cs_etm//u --per-thread
	6.12 -e cs_etm//u -z
	7.2 -e cs_etm//u
	6.12 -e cs_etm// -a
	7.2 -e cs_etm// -a
	7.2 -e cs_etm// --per-thread --kcore --no-buildid-mmap
	6.12 -e arm_spe//
	7.2 -e arm_spe/load_filter=1,pct_enable=1/ -c 4096
EOF
finish
