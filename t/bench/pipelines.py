"""The benchmarks' inputs and pipelines, which `run` times and `count` counts."""
import subprocess
import sys
from collections import namedtuple
from pathlib import Path

GENERATE = Path(__file__).resolve().with_name("generate")
MANY_CPUS = ("--cpus=256", "--processes=10000")
DECODE = "cs-split perf.data | cs-idmap | cs-decode --symfs root"
FLOW_TOTALS = DECODE + " | trace-stat -t flow --by kind --agg count,sum(insns) | trace-fmt -f csv -t stat"
PERF_DECODE = "script --symfs root --itrace=Zi1000000i -F cpu,tid,ip"
Job = namedtuple("Job", "input ours perf goal")
JOBS = {
    "loopy-totals": Job("loopy", FLOW_TOTALS, PERF_DECODE, 50),
    "branchy-totals": Job("branchy", FLOW_TOTALS, PERF_DECODE, 10),
    "branchy-text": Job("branchy", DECODE + " | trace-fmt -f csv -t flow -F cpu,tid,start,end",
                        "script --symfs root --itrace=b -F cpu,tid,ip,addr", 20),
    "spe-report": Job("spe", "spe-decode --unordered --symfs root perf.data | trace-sym | "
                      "trace-stat --by sym --agg count,sum(lat_total) | trace-fmt -f csv -t stat",
                      "report --symfs root --itrace=i1i --stdio --sort sym", 4),
    "spe-text": Job("spe", "spe-decode perf.data | trace-fmt -f csv -t spe -F cpu,tid,time,pc,va,pa,lat_total",
                    "script --itrace=i1i -F cpu,tid,time,ip,addr,phys_addr,weight --ns", 4),
}
RECIPES = {"top": "armtrace top --symfs root perf.data",
           "profile": "armtrace profile -f autofdo --symfs root perf.data",
           "stacks": "armtrace stacks --symfs root perf.data",
           "report": "armtrace report --symfs root perf.data"}


def generate(kind, size, folder, options=()):
    subprocess.run([GENERATE, kind, str(size), folder, *options], check=True)


def gives_totals(pipeline):
    return "trace-stat" in pipeline


def check_totals(pipeline, folder, output):
    """Exits unless the pipeline's output adds up to the true totals of the capture in the folder."""
    rows = [line.split(",") for line in output.read_text().splitlines()[1:]]
    rows = [row for row in rows if row[0] == "range" or pipeline.startswith("spe")]
    got = ",".join(str(sum(int(row[column]) for row in rows)) for column in (1, 2))
    if got != (wanted := (folder / "totals").read_text().strip()):
        sys.exit(f"wrong totals on {folder.name}: {got}, not {wanted}")
