#!/bin/sh
# shellcheck disable=SC2016
# What -n prints is what runs.
. "${0%/*}/lib.sh"

ROOT=$DATA/coresight/root ETM=$DATA/coresight/etm4-percpu/perf.data
SPE_ROOT=$DATA/spe/root SPE=$DATA/spe/cpu-context/perf.data

# printed_agrees WORD...
printed_agrees() {
	armtrace "$@" >want && test -s want && armtrace -n "$@" >script && sh script | same want
}

# The list comes from --help, so that no new recipe can go untested.
armtrace --help | awk '/^For / { kind = $2; sub(":", "", kind) } /^  [a-z]+ / { print $0, "(" kind ")" }' >"$SCRATCH/recipes"
while read -r recipe help; do
	[ "$recipe" != profile ] || recipe='profile -f autofdo'
	[ "$recipe" != pack ] || continue # its own tests run what it prints
	if [ "$recipe" = console ]; then
		check '-n console' 'mkfirmware && printed_agrees console --raw --unit itm swo.bin'
		continue
	fi
	traced='' sampled=''
	case $help in
	FUNC*) traced=quicksort sampled=classify ;;
	'OLD NEW'* | 'A B'*) traced=$DATA/coresight/etm4-basic/perf.data sampled=$SPE ;;
	esac
	case $help in
	*'(SPE)') ;;
	*) check "-n $recipe, on CoreSight" 'printed_agrees $recipe $traced --symfs "$ROOT" "$ETM"' ;;
	esac
	case $help in
	*'(CoreSight)') ;;
	*BOLT*) check "-n $recipe, on SPE" 'printed_agrees $recipe -b story --symfs "$SPE_ROOT" "$SPE"' ;;
	*) check "-n $recipe, on SPE" 'printed_agrees $recipe $sampled --symfs "$SPE_ROOT" "$SPE"' ;;
	esac
done <"$SCRATCH/recipes"

check '--help lists the recipes' '
	test "$(wc -l <"$SCRATCH/recipes")" -ge 12
'

check '-n with the options that add stages' '
	printed_agrees last -c 5 --before quicksort -f csv --symfs "$ROOT" "$ETM" &&
	printed_agrees last -c 5 --before chase_list --symfs "$SPE_ROOT" "$SPE" &&
	printed_agrees top --by cpu -j 2 --strict --symfs "$ROOT" "$ETM"
'

check_with parallel '-n prints jobs that give the same' '
	cp "$ETM" a && cp "$ETM" b &&
	printed_agrees top -j 2 --by capture --symfs "$ROOT" a b && says script parallel &&
	printed_agrees stacks -j 2 --symfs "$ROOT" a b &&
	printed_agrees cover --shards 2 --symfs "$ROOT" a &&
	printed_agrees mem --shards 2 --symfs "$SPE_ROOT" "$SPE"
'

check '-n shows where the output goes, and writes none' '
	armtrace -n stacks -o "my stacks" absent >out && armtrace -n cover -o to/ absent >>out &&
	armtrace -n stacks -o - absent >>out && test ! -e "my stacks" && test ! -e to &&
	same out <<-EOF
		cs-split absent | cs-idmap | cs-decode --for-stacks | cs-calls -f folded > '\''my stacks'\''
		cs-split absent | cs-idmap | cs-decode --count=path | trace-prof -f lcov -o to/
		cs-split absent | cs-idmap | cs-decode --for-stacks | cs-calls -f folded
	EOF
'

check 'each option reaches its stage' '
	armtrace -n stacks --raw=frames --skip 8 --unit etm4 --cpu 16:1 --hw-id sink --engine opencsd \
		--trust-time -j 3 --image a@0x10 --strict --inlines f >out &&
	armtrace -n packets --raw --core neoverse-n1 f >>out &&
	armtrace -n info --raw --core neoverse-n1 --strict -f json f >>out &&
	same out <<-EOF
		cs-split --raw=frames --skip 8 f | cs-idmap --unit etm4 --cpu 16:1 --hw-id sink | cs-decode --engine opencsd --trust-time --for-stacks -j 3 --image a@0x10 --strict | cs-calls -f folded --inlines --image a@0x10
		spe-decode --raw --core neoverse-n1 --packets f | trace-fmt
		trace-info --json --spe --raw --core neoverse-n1 --strict f
	EOF
'

check 'an option for the other kind of trace is refused, not dropped' '
	for option in "--raw --spe --skip 64" "--raw=frames --spe" "--unit etm4" "--cpu 16:0" "--hw-id sink" \
		"--engine opencsd"; do
		exits 2 armtrace list $option "$SPE" >out 2>err && says err "is not for spe" && test ! -s out || exit
	done &&
	exits 2 armtrace top --core neoverse-n1 "$ETM" 2>err && says err "--core is not for coresight" &&
	exits 2 armtrace top --core neoverse-n1 <"$ETM" &&
	armtrace top "$SPE" >want && armtrace top --engine native --trust-time "$SPE" | same want
'
finish
