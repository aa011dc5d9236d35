#!/bin/sh
# shellcheck disable=SC2016
# What a terminal gets, and a pipe does not.
. "${0%/*}/lib.sh"
. "$TOP/t/terminal.sh"

ZEROS=$(printf %0100d 0)
export ETM="--symfs $DATA/coresight/root $DATA/coresight/etm4-percpu/perf.data"
export SPE="--symfs $DATA/spe/root $DATA/spe/cpu-context/perf.data"

# table MEMBERS...: a row with each.
table() {
	printf '{"type":"stat",%s}\n' "$@" >rows
}

names() {
	table "\"sym\":\"first_${ZEROS}_last\",\"percent\":75.0" '"sym":"short","percent":25.0'
}

check 'a table fits the width, with both ends of a long name' '
	names && NO_COLOR=1 shown 60 "trace-fmt rows" >out &&
	says out first_ _last 75.00 && ! grep -q "$ESCAPE" out && fits 60 out
'

check 'percentages get bars, and headings and functions colour' '
	names && sed -i 1d rows && NO_COLOR= shown 60 "trace-fmt rows" >out &&
	says out "${ESCAPE}[1msym" "${ESCAPE}[36mshort" "25.00 ${ESCAPE}[33m###$ESCAPE" &&
	shown 60 "LC_ALL=C.UTF-8 trace-fmt rows" >out && says out "██▌"
'

check 'a name loses its arguments first, then its scope, and a path its folders' '
	table "\"sym\":\"map<$ZEROS>::find(int)\",\"dso\":\"/$ZEROS/libc.so\"" "\"sym\":\"a$ZEROS::last_part()\"" &&
	NO_COLOR=1 shown 40 "trace-fmt rows" >out && same out <<-EOF
		sym                              dso
		map<...>::find(int)              libc.so
		a00000000000000...::last_part()  -
	EOF
'

check 'source text in a table keeps its indent, and loses its end' '
	table "\"source_text\":\"\\treturn $ZEROS;\"" && NO_COLOR=1 shown 40 "trace-fmt rows" >out &&
	printf "source_text\n%8sreturn %022d...\n" "" 0 | same out
'

check 'a table with too many columns comes in parts, and loses no digit' '
	table "\"key\":1$(for name in a b c d; do printf ",\"$name\":1234567890123"; done)" &&
	NO_COLOR=1 shown 40 "trace-fmt rows" >out && same out <<-EOF
		key              a              b
		  1  1234567890123  1234567890123

		key              c              d
		  1  1234567890123  1234567890123
	EOF
'

check 'a line with no name to shorten is folded between words, and loses none' '
	armtrace list $SPE 2>/dev/null | tr -s " ,\n" "\n" >want &&
	shown 70 "armtrace list $SPE 2>/dev/null" >out && fits 70 out && uncoloured <out | tr -s " ,\n" "\n" | same want
'

check 'a dumb terminal gets what a pipe does' '
	names && trace-fmt rows >want && says want "$ZEROS" && TERM=dumb shown 60 "trace-fmt rows" | same want &&
	armtrace calls $ETM >want && TERM=dumb shown 60 "ARMTRACE_PAGER=false armtrace calls $ETM" | same want
'

check 'CSV on a terminal is as in a pipe' '
	names && trace-fmt -f csv rows >want && shown 60 "trace-fmt -f csv rows" | same want
'

# looks_right RECIPE...: at each width it fits and has colour, and NO_COLOR changes nothing else.
looks_right() {
	for columns in 80 120; do
		shown $columns "LC_ALL=C.UTF-8 armtrace $*" >out && fits $columns out && says out "${ESCAPE}[" &&
			NO_COLOR=1 shown $columns "LC_ALL=C.UTF-8 armtrace $*" >plain &&
			sort plain >sorted && uncoloured <out | sort | same sorted || return
	done
}

for recipe in info top 'top --children' 'callers quicksort' 'slowest quicksort' 'annotate quicksort' \
	'calls --in job_sort' 'list --source --time ,27727.30357' last 'last --stack' 'last --lines' 'top --help' \
	"diverge $DATA/coresight/etm4-basic/perf.data" "diff $DATA/coresight/etm4-basic/perf.data"; do
	check "${recipe%% /*} fits, on CoreSight" 'looks_right $recipe $ETM'
done
for recipe in info summary mem tlb sharing branches 'annotate classify' last packets; do
	check "$recipe fits, on SPE" 'looks_right $recipe $SPE'
done

# Long names, which hold an escape sequence and the bytes that mark a name for shortening.
hostile() {
	mkcapture <<-EOF
		cpu 0 etm4
		task 100 \$'\\x1b[2J\\x01' exec
		image \$'/bin/\\x1b[2J\\x04' 0x400000
		label \$'first\\x1b[2J\\x02${ZEROS}last'
		bl 0x400008; nop
		label \$'\\x1b[2J\\x01\\x04${ZEROS}last'
		ldr; cbz 0x400008; ret
		trace; start 0x400000; atoms E N E; addr 0x400004
	EOF
}

check 'long and hostile names fit, and stay text' '
	hostile && name=$(printf "first\033[2J\002${ZEROS}last") && export name &&
	(for recipe in top list calls "last --stack" "annotate \"\$name\"" "slowest \"\$name\""; do
		shown 80 "ARMTRACE_PAGER=\"cat -\" armtrace $recipe --symfs root perf.data" >out &&
			fits 80 out && says out "\\x1b[2J" last ... || exit
	done) &&
	shown 80 "armtrace info --symfs root perf.data" >out && fits 80 out && says out "\\x1b[2J"
'

# A program that calls into 40 libraries, none of which is there.
lacks_libraries() {
	{
		printf 'cpu 0 etm4\nimage /bin/app 0x400000\nmain: nop; blr; b main\n'
		for n in $(seq 10 49); do
			printf 'image /lib/lib%s.so 0x%s00000\nret\n' "$n" "$n"
		done
		echo 'trace; start main'
		for n in $(seq 10 49); do
			echo "atoms E; addr 0x${n}00000; atoms E; addr main"
		done
	} | mkcapture && rm -r root/lib
}

check 'forty missing libraries take two lines, also with jobs, and info has the rest' '
	lacks_libraries && NO_COLOR=1 shown 80 "armtrace top --symfs root perf.data" >out && fits 80 out &&
	grep -A 2 image-missing out >finding && says finding lib10.so " more." --symfs "run armtrace info" &&
	says out main && grep -c image-missing out | is 1 &&
	NO_COLOR=1 shown 80 "armtrace top --shards 2 --symfs root perf.data" >out && fits 80 out &&
	says out main lib10.so && grep -c image-missing out | is 1 &&
	shown 80 "armtrace info --symfs root perf.data" >out && says out "41 needed" "armtrace pack"
'

check 'a log gets the findings in full' '
	lacks_libraries && shown 80 "armtrace top --symfs root perf.data 2>err" >out &&
	says err "Looked in" "armtrace pack" "more like those" && ! grep "$ESCAPE" err
'

check 'a long finding keeps whole sentences, but a failure is told in full' '
	NO_COLOR=1 shown 80 "armtrace top --symfs $DATA/coresight/root $DATA/coresight/ete-truncated/perf.data" >out &&
	grep -A 1 buffer-full out | tr -s " \n" " " >finding && says finding "how much is not known." && ! grep strobing out &&
	exits 1 shown 80 "armtrace top $DATA/coresight/etm4-basic/perf.data" >out && fits 80 out && says out --symdir
'
finish
