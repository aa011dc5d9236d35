# shellcheck shell=sh
# For the tests of cut input, full disks and signals, after capture.sh.

# trace KIND [SETTING...]: perf.data with three stretches of one row each, which `decode` lists.
trace() {
	kind=$1
	shift
	case $kind in
	coresight) for _ in 1 2 3; do echo "trace; start main; atoms E; round; round; round"; done ;;
	spe) echo "cpu 0 spe" && for n in 1 2 3; do echo "spe; sample main tid=100 ts=${n}0; round; round; round"; done ;;
	esac | record "$@"
}

decode() {
	case $kind in
	coresight) cs-split | cs-idmap | cs-decode -j 1 --symfs root | trace-filter 'kind == "range"' | rows flow start ;;
	spe) spe-decode --symfs root | rows spe pc ;;
	esac
}

ETM=$DATA/coresight/etm4-percpu/perf.data

# Gives ./rows, whose image is a copy under ./root.
decoded() {
	mkdir -p root/usr/bin && cp "$DATA/coresight/root/usr/bin/demo" root/usr/bin && chmod u+w root/usr/bin/demo &&
		cs-split "$ETM" | cs-idmap | cs-decode --symfs root >rows
}
