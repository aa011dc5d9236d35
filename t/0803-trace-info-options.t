#!/bin/sh
# shellcheck disable=SC2016
# The options that trace-info takes for decoding.
. "${0%/*}/lib.sh"
. "${0%/*}/capture.sh"

check 'each option reaches the stage that takes it' '
	cp "$BUILD/bin/trace-info" . &&
	for tool in cs-split cs-idmap cs-decode spe-decode; do
		printf "#!/bin/sh\necho \"\$*\" >%s.got\n" $tool >$tool && chmod +x $tool || exit
	done &&
	images="--symfs r --symdir a --symdir b --image i@4 --kcore k --ignore-build-id" && : >in &&
	exits 1 ./trace-info --raw=tpiu --skip 3 -u etm4 -u 5:itm -c 5:1 --hw-id sink --engine opencsd -j 3 --trust-time $images in &&
	exits 1 ./trace-info --raw --core 1:neoverse-n1 $images in && cat cs-split.got cs-idmap.got cs-decode.got spe-decode.got >got &&
	same got <<-EOF
		--summary --skip 3 --raw=tpiu -- in
		--unit etm4 --unit 5:itm --hw-id sink --cpu 5:1
		--summary $images --engine opencsd --jobs 3 --trust-time
		--summary $images --core 1:neoverse-n1 --raw -- in
	EOF
'

check 'the stages act on them' '
	printf "cpu 0 TS_SOURCE=0\ntrace; start main; atoms E\n" | record &&
	trace-info --symfs root perf.data >out && says out time-foreign &&
	trace-info --symfs root --trust-time --engine opencsd -j 2 --hw-id sink --cpu 0x10:0 perf.data >out &&
	says out "findings  none"
'
finish
