#include "image/search/problems.h"

#define RECORD_ALL "perf record -e cs_etm/timestamp=1,contextid=1/ -a --kcore -m,64M -- sleep 1"

const struct finding_kind IMAGE_MISSING = {
	"image-missing",
	SEVERITY_LOSS,
	"Run `perf archive` on the traced machine and pass its output with --symdir, or pass a copy of that machine's root directory with --symfs.",
};
const struct finding_kind DUMP_MISSING = {
	"image-missing",
	SEVERITY_LOSS,
	"Put the file back beside the capture, or pass it with --image. cs-decode --packets needs no code.",
};
const struct finding_kind NOTHING_GIVEN = {
	"image-missing",
	SEVERITY_LOSS,
	"Pass the program as --image ELF, or a dump of memory as --image FILE@ADDR. cs-decode --packets needs no code.",
};
const struct finding_kind IMAGE_MISMATCH = {
	"image-mismatch",
	SEVERITY_LOSS,
	"Supply the very build that was traced. If only its build ID differs, --ignore-build-id uses the file anyway.",
};
const struct finding_kind IMAGE_UNVERIFIED = {
	"image-unverified",
	SEVERITY_NOTE,
	"Record with `perf record --buildid-mmap`, so that files can be checked.",
};
const struct finding_kind IMAGE_HOST = {
	"image-host",
	SEVERITY_NOTE,
	"If it is not the file that was traced, pass a copy of the traced machine's root directory with --symfs.",
};
const struct finding_kind IMAGE_NO_CODE = {
	"image-no-code",
	SEVERITY_LOSS,
	"Supply the whole binary as well, with --symfs, --symdir or --image.",
};
const struct finding_kind IMAGE_BASE = {
	"image-base",
	SEVERITY_STOP,
	"In --image FILE@ADDR give the address of the image's first byte, not its entry point; or pass the ELF file.",
};
const struct finding_kind KERNEL_MISSING = {
	"kernel-missing",
	SEVERITY_LOSS,
	"Record the kernel's code too (" RECORD_ALL
	"), pass vmlinux with --image, or leave the kernel out (-e cs_etm//u).",
};
const struct finding_kind KERNEL_PATCHED = {
	"kernel-patched",
	SEVERITY_SKEW,
	"Record the running kernel's code with the trace: " RECORD_ALL,
};
const struct finding_kind KERNEL_HIDDEN = {
	"kernel-hidden",
	SEVERITY_LOSS,
	"Record as root, or after `sysctl kernel.kptr_restrict=0`.",
};
const struct finding_kind VDSO_MISSING = {
	"vdso-missing",
	SEVERITY_LOSS,
	"The vDSO is in the output of `perf archive`, run on the traced machine: pass that with --symdir.",
};
const struct finding_kind JIT_CODE = {
	"jit-code",
	SEVERITY_LOSS,
	"Generated code needs a memory dump, given as --image FILE@ADDR. branch_broadcast=1 records more targets, and trace-sym names them from a perf map file.",
};
const struct finding_kind UNMAPPED = {
	"unmapped",
	SEVERITY_LOSS,
	"Pass the code that lies there with --image FILE@ADDR. In a perf recording, see whether sideband-lost or no-context is reported too.",
};
