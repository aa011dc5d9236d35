#!/bin/sh
# shellcheck disable=SC2016
. "${0%/*}/lib.sh"

kernel_row() {
	echo '{"type":"spe","pc":"0xffff800008012344","time":"1700000000123456789"}' | trace-cat
}

check 'cells are exact, and absent differs from 0 and from empty text' '
	trace-cat <<-"EOF" | trace-fmt -f csv -F pc,time,n,text,bytes,list >out &&
	{"type":"x","pc":0,"time":1700000000123456789,"n":0,"text":"","bytes":{"$bin":"00ff"},"list":["a",1]}
	{"type":"x","n":-3,"text":"f(a, \"b\")"}
	{"type":"x","n":0.1,"text":true}
	EOF
	same out <<-"EOF"
	pc,time,n,text,bytes,list
	0x0,1700000000123456789,0,"",00ff,"[""a"",1]"
	,,-3,"f(a, ""b"")",,
	,,0.1,true,,
	EOF
'

check 'no name becomes a formula or breaks a line, in the header either' '
	trace-cat <<-"EOF" | trace-fmt -f csv >out &&
	{"type":"x","=h":"=cmd|a"}
	{"type":"x","=h":" +1"}
	{"type":"x","=h":"-1,2"}
	{"type":"x","=h":"@a"}
	{"type":"x","=h":"a;=b"}
	{"type":"x","=h":"\t=a\r\nb"}
	{"type":"x","=h":{"$bin":"3dff"}}
	EOF
	tr "\047" Q <out >marked &&
	same marked <<-"EOF"
	Q=h
	Q=cmd|a
	Q +1
	"Q-1,2"
	Q@a
	"a;=b"
	\x09=a\x0d\x0ab
	Q=\xff
	EOF
'

check 'without -F, a field that only the last row has gets a column' '
	{ yes "{\"type\":\"flow\",\"end\":2}" | head -n 70000 && echo "{\"type\":\"flow\",\"late\":1,\"start\":1}"; } |
		trace-cat | trace-fmt -f csv | uniq -c | tr -s " " >out &&
	printf " %s\n" "1 start,end,late" "70000 ,0x2," "1 0x1,,1" | same out
'

check 'without -t, rows of every data type come out and say which they are' '
	printf "{\"type\":\"%s\",\"%s\":1}\n" map pid a x b y | trace-cat >in &&
	trace-fmt -f csv in >out && printf "%s\n" type,x,y a,1, b,,1 | same out &&
	trace-fmt -f csv --all in >out && printf "%s\n" type,pid,x,y map,1,, a,,1, b,,,1 | same out
'

check 'the columns of stat rows keep their order' '
	printf "{\"type\":\"stat\",%s}\n" "\"z\":1,\"count\":2" "\"z\":1,\"k\":3,\"count\":4" | trace-cat |
		trace-fmt -f csv >out &&
	printf "%s\n" z,k,count 1,,2 1,3,4 | same out
'

check 'a row with one absent cell is not an empty line, and no rows leave the header' '
	echo "{\"type\":\"flow\"}" | trace-cat >in &&
	trace-fmt -f csv -F cpu in >out && printf "cpu\n\"\"\n" | same out &&
	trace-fmt -f csv -t spe -F cpu,pc in >out && echo cpu,pc | same out
'

check 'large input waits in TMPDIR, which is left empty, and -F needs none' '
	mkdir tmp && mktables 1 0 >one && trace-fmt -f csv one >want &&
	for n in $(seq 15); do cat one; done >in && test "$(wc -c <in)" -gt 5000000 &&
	TMPDIR=$PWD/tmp trace-fmt -f csv in >out && rmdir tmp &&
	{ head -n 1 want && for n in $(seq 15); do tail -n +2 want; done; } | cmp - out &&
	TMPDIR=$PWD/tmp trace-fmt -f csv -F pc in >out &&
	{ TMPDIR=$PWD/tmp trace-fmt -f csv in >out 2>err; test $? = 1; } && says err "without -F" "$PWD/tmp"
'

check 'a CSV reader gets every row back, with the same number of cells' '
	mktables 5 1 | trace-fmt -f csv >out &&
	/usr/bin/python3 -c "
import csv
rows = list(csv.reader(open(\"out\", encoding=\"utf-8\"), strict=True))
assert len(rows) == 2401 and len(set(map(len, rows))) == 1"
'

check_with sqlite3 'a kernel address and an epoch time pass through sqlite3' '
	kernel_row | trace-fmt -f csv -F pc,time >hex.csv &&
	kernel_row | trace-fmt -f csv --signed -F pc,time >signed.csv &&
	sqlite3 :memory: "create table s(pc integer, time integer)" ".import --csv --skip 1 signed.csv s" \
		".import --csv hex.csv h" "select * from h" "select printf(\"%x\", pc + 4), time from s" >out &&
	printf "%s|1700000000123456789\n" 0xffff800008012344 ffff800008012348 | same out
'

check_with jq 'a kernel address and an epoch time pass through jq' '
	kernel_row | trace-fmt -f jsonl | jq -c . | trace-cat | trace-fmt -f csv -F pc,time >out &&
	printf "%s\n" pc,time 0xffff800008012344,1700000000123456789 | same out
'

check 'one long name in every row of a table takes little memory' '
	/usr/bin/python3 -c "
import msgpack, sys
index = {\"width\": 1, \"data\": bytes(range(200)) * 5}
names = {\"width\": 1, \"data\": bytes(200), \"dict\": [\"x\" * 1000000]}
table = {\"type\": \"x\", \"\$rows\": 1000, \"\$index\": index, \"\$table\": {\"name\": names}}
sys.stdout.buffer.write(msgpack.packb(msgpack.packb(table)))" >in &&
	test "$({ test -n "$HEAVY_RUNTIME" || ulimit -v 131072; } && trace-fmt -f csv -F name in | head -n 9 | wc -c)" = 8000013
'

check 'TSV has the cells of CSV, unquoted, and no name can add a cell or be a formula' '
	trace-fmt -f tsv -F pc,n,text <<-"EOF" | tr "\t" "|" >out &&
	{"type":"x","pc":16,"n":-3,"text":"f(a, \"b\")"}
	{"type":"x","text":"tab\there\nand there"}
	{"type":"x","n":0,"text":"\"=1+1\""}
	EOF
	same out <<-EOF
	pc|n|text
	0x10|-3|f(a, "b")
	||tab\x09here\x0aand there
	|0|$(printf "\047")"=1+1"
	EOF
'

check 'every line of TSV has as many cells as the header' '
	mktables 5 1 | trace-fmt -f tsv >out && test "$(wc -l <out)" = 2401 &&
	test "$(awk -F "\t" "{ print NF }" out | sort -u | wc -l)" = 1
'
finish
