#!/bin/sh
# shellcheck disable=SC2016
# The pager of armtrace. Small commands stand in for less.
. "${0%/*}/lib.sh"
. "$TOP/t/terminal.sh"

export CAPTURE="$DATA/coresight/etm4-percpu/perf.data"
export ETM="--symfs $DATA/coresight/root $CAPTURE"
export SPE="--symfs $DATA/spe/root $DATA/spe/cpu-context/perf.data"

# program NAME SCRIPT: puts it first on PATH.
program() {
	mkdir -p bin && printf '#!/bin/sh\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1" && PATH=$PWD/bin:$PATH
}

# stuck_run SCRIPT: makes ./armtrace, whose last stage runs the script and then never ends.
stuck_run() {
	cp "$BUILD/bin/armtrace" . && program trace-fmt "echo \$\$ >stage; $1; exec sleep 600"
}

check 'the pager gets what the terminal would, with its colour and width' '
	shown 60 "armtrace list $ETM" >want && says want "$ESCAPE" &&
	ARMTRACE_PAGER="cat >paged" shown 60 "armtrace list $ETM" >out && same want <paged && [ ! -s out ]
'

check 'it is ARMTRACE_PAGER, else PAGER, else less with FRX unless LESS is set' '
	program less "echo less \$LESS" &&
	{
		ARMTRACE_PAGER="echo ours" PAGER="echo theirs" shown 80 "armtrace top $ETM"
		unset ARMTRACE_PAGER
		PAGER="echo theirs" shown 80 "armtrace top $ETM"
		shown 80 "armtrace top $ETM"
		LESS=S shown 80 "armtrace top $ETM"
	} | is ours theirs less FRX less S
'

check 'there is none with --no-pager, -n or -o, for a pipe at either end, or for console' '
	export ARMTRACE_PAGER="touch paged" && printf "\001h\001i\001\n" >swo.bin &&
	shown 80 "armtrace top --no-pager $ETM" >out && says out quicksort &&
	shown 80 "armtrace -n top $ETM" >out && says out cs-split &&
	shown 80 "armtrace top -o table $ETM" && says table quicksort && ! grep "$ESCAPE" table &&
	shown 80 "armtrace top $ETM | cat" | same table &&
	shown 80 "cat $CAPTURE | armtrace top --symfs $DATA/coresight/root" >out && says out quicksort &&
	shown 80 "armtrace console --raw --unit itm swo.bin" >out && says out hi &&
	[ ! -e paged ] &&
	{ shown 80 "armtrace top --symfs $DATA/coresight/root <$CAPTURE"; ls paged; }
'

check 'a run with no output starts none, and keeps its status and message' '
	export ARMTRACE_PAGER="touch paged" &&
	exits 1 shown 80 "armtrace top absent" >out && says out "No such file" &&
	exits 2 shown 80 "armtrace top --children $SPE" >out && says out "--children needs" && [ ! -e paged ]
'

check 'a missing pager loses no output, and one that fails is a failure' '
	shown 80 "armtrace list $ETM" >want &&
	ARMTRACE_PAGER=no-such-pager shown 80 "armtrace list $ETM" >out &&
	says out no-such-pager && sed 1d out | same want &&
	ARMTRACE_PAGER=false exits 1 shown 80 "armtrace list $ETM" >out && says out "the pager failed" &&
	unset ARMTRACE_PAGER && shown 80 "PATH=$BUILD/bin armtrace list $ETM" | same want
'

check 'messages come after the pager has ended, and not through it' '
	ARMTRACE_PAGER="cat >paged; echo ended" shown 80 "armtrace mem $SPE" >out &&
	says paged chase_list && ! grep kernel-missing paged &&
	head -n 1 out | is ended && says out kernel-missing &&
	ARMTRACE_PAGER="cat >paged" shown 80 "armtrace mem $SPE 2>err" >out && says err "Looked in" && [ ! -s out ]
'

check 'progress shows until the pager starts, and is wiped then' '
	cp "$BUILD/bin/armtrace" . && mkfifo started &&
	program trace-fmt "printf \"\\rearly\\r\" >&2; echo row; cat started; printf \"\\rlate\\r\" >&2" &&
	ARMTRACE_PAGER="read row; : >started; cat; echo ended" shown 80 "./armtrace top $ETM" >out;
	echo "early${ESCAPE}[Kended" | same out
'

check 'quitting it ends an idle pipeline at once and quietly, and keeps earlier messages' '
	stuck_run "echo warning >&2; echo row" &&
	ARMTRACE_PAGER="head -n 1" exits 141 shown 80 "./armtrace list $ETM" >out &&
	is row warning <out && ! kill -0 "$(cat stage)"
'

check 'quitting it ends a busy pipeline quietly' '
	ARMTRACE_PAGER="head -n 1" exits 141 shown 80 "armtrace list $ETM" >out && wc -l <out | is 1
'

check 'Ctrl-C ends the pipeline, but armtrace waits until the pager has tidied up' '
	stuck_run "echo row" &&
	program pager "trap \"\" INT; read row; kill -INT 0; cat; sleep 1; echo tidied" &&
	ARMTRACE_PAGER=pager shown 80 "trap : INT; env --default-signal=INT ./armtrace list $ETM; echo \$?" |
		is tidied 130 && ! kill -0 "$(cat stage)"
'
finish
