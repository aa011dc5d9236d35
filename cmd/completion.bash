# Bash completion for the armtrace tools. It reads each tool's --help, so it cannot fall behind.

_armtrace() {
	local tool=$1 word=$2 option=$3 help argument words typed recipe
	COMPREPLY=()
	help=$("$tool" --help 2>/dev/null) || return
	if [[ ${tool##*/} == armtrace ]]; then
		for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
			[[ -z $recipe && $typed =~ ^[a-z]+$ && $help == *$'\n  '"$typed "* ]] && recipe=$typed
		done
		[[ $recipe ]] && help=$("$tool" "$recipe" --help)
	fi

	# Bash splits --name=value into three words.
	if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
		word='' option=${COMP_WORDS[COMP_CWORD - 1]}
	elif [[ $option == = ]]; then
		option=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	if [[ $option =~ ^--?[[:alnum:]-]+$ && $word != -* ]]; then
		argument=$(sed -En "s/^ +(-., )?$option(, --[a-z-]+)?( |\[=)([^] ]+).*/\4/p" <<<"$help")
	fi

	if [[ $argument == *'|'* ]]; then
		words=${argument//|/ }
	elif [[ $argument == DIR ]]; then
		mapfile -t COMPREPLY < <(compgen -d -- "$word")
		compopt -o filenames 2>/dev/null
		return
	elif [[ $word == -* ]]; then
		words=$(sed -En 's/^ +(-., )?(--[a-z][a-z0-9-]*).*/\2/p' <<<"$help")
	elif [[ ${tool##*/} == armtrace && -z $recipe && -z $argument ]]; then
		words=$(sed -En 's/^  ([a-z]+) .*/\1/p' <<<"$help")
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _armtrace armtrace cs-calls cs-console cs-decode cs-diverge cs-idmap \
	cs-insn cs-interrupts cs-split spe-decode trace-annotate trace-cat trace-filter trace-fmt \
	trace-info trace-pack trace-prof trace-report trace-shard trace-sort trace-stat trace-sym
