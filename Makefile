# make deps       install the Debian packages that the build and the tests need;
#                 `make deps GOAL` adds those of GOAL
# make            build the tools into build/bin (V=1 shows the commands)
# make demo       decode small samples, and write a report on one
# make check      run the tests (TESTS=t/NNNN-name.t for some)
# make install    also uninstall; both honour PREFIX and DESTDIR
# make dist, deb  a source tarball, a Debian package; both land in build/
# make bench      measure speed and memory (PERF=path to compare with perf; see t/bench/run --help)
# make count      fail if a benchmark needs more instructions than recorded (see t/bench/count --help)
# make fuzz       build the fuzzers, for t/fuzz/run
# make lint       run the linters (.ci/run runs all that a change must pass)
# make check-asan, check-tsan, check-aarch64    the tests under sanitizers, and cross-built under qemu

VERSION = 0.1.0
B ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
# `armtrace --data-dir` finds this from the folder of the tools, so it cannot be set by itself.
override DATADIR = $(BINDIR)/../share/armtrace
PYTHON ?= /usr/bin/python3
# Where Python looks under PREFIX. If there is no such place, the module is only in DATADIR.
PYTHONDIR ?= $(or $(firstword $(filter $(PREFIX)/lib/%,$(PYTHON_SITES))),$(DATADIR))
PYTHON_SITES = $(shell $(PYTHON) -c 'import site; print(*site.getsitepackages(), site.getusersitepackages())' 2>/dev/null)

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wpointer-arith -Wundef -Wwrite-strings
# LLVM 19 or later. Debian 12's plain llvm-config is older than that.
LLVM_CONFIG ?= $(shell command -v llvm-config-19 || echo llvm-config)
LLVM_LIBS = $(shell $(LLVM_CONFIG) --link-shared --ldflags --libs)
ALL_CPPFLAGS = -Icommon -isystem $(shell $(LLVM_CONFIG) --includedir) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DARMTRACE_VERSION='"$(VERSION)"' $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -pthread -ftree-vectorize $(WARNINGS) $(CFLAGS)
# The library was renamed after Debian 12. Only recipes expand this, so it sees what deps installed.
MSGPACK = $(shell $(PKG_CONFIG) --libs msgpack-c 2>/dev/null || $(PKG_CONFIG) --libs msgpack)
LIBS = -Wl,--as-needed -lopencsd_c_api -lopencsd -ldw -lelf -larchive -ljson-c -liberty \
	-lzstd -lz $(MSGPACK) $(LLVM_LIBS) -lm $(LDLIBS)

objects = $(patsubst %.c,$(B)/obj/%.o,$(1))
COMMON = $(sort $(wildcard common/*/*.c common/*/*/*.c))
TOOLS = $(sort $(basename $(notdir $(wildcard cmd/*.c))) $(notdir $(patsubst %/,%,$(dir $(wildcard cmd/*/*.c)))))
UNITS = $(basename $(notdir $(wildcard t/unit/*.c)))
FUZZERS = $(filter-out replay,$(basename $(notdir $(wildcard t/fuzz/*.c))))
PROGRAMS = $(TOOLS:%=bin/%) $(UNITS:%=unit/%) $(FUZZERS:%=replay/%)
PAGES = $(notdir $(wildcard man/*.[1-8]))
DATA_FILES = armtrace.py samples.tar.gz
BUILT_DATA = $(DATA_FILES:%=$(B)/share/armtrace/%)

all: $(TOOLS:%=$(B)/bin/%) $(BUILT_DATA)

NEEDS_count = count
NEEDS_deb = package
NEEDS_dist = package
NEEDS_fuzz = fuzz
NEEDS_lint = lint
NEEDS_check-aarch64 = cross

deps:
	.ci/packages install build test $(foreach goal,$(MAKECMDGOALS),$(NEEDS_$(goal)))

# Building

# Under -j, `make deps GOAL` must not start on GOAL before the packages are there.
AFTER_DEPS = $(filter deps,$(MAKECMDGOALS))

# Starts a command. It shows as one short line, or whole under V=1.
say = $(if $(V),,@$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,echo "  $(1) $@" && ))

define link
@mkdir -p $(@D)
$(call say,LD)$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(1) $^ $(LIBS) -o $@
endef

$(B)/obj/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

# The report's page becomes three arrays of C. Its modules become one script, which main.js ends.
PAGE = common/export/report/page
PAGE_SCRIPTS = $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js
PAGE_STYLES = $(sort $(wildcard $(PAGE)/*.css))
as_array = { echo 'const char report_page_$(1)[] = {'; od -An -v -to1 | sed "s/ \([0-7]*\)/'\\\\\1',/g"; echo '0 };'; }

$(B)/obj/report_page.c: $(PAGE)/body.html $(PAGE_STYLES) $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	$(call say,GEN){ cat $(PAGE)/body.html | $(call as_array,body); cat $(PAGE_STYLES) | $(call as_array,style); \
		sed '/^import .*;$$/d; /^import /,/;$$/d; s/^export //' $(PAGE_SCRIPTS) | $(call as_array,script); } >$@

$(B)/obj/report_page.o: $(B)/obj/report_page.c | $(AFTER_DEPS)
	$(call say,CC)$(CC) $(ALL_CFLAGS) -c $< -o $@

$(B)/libarmtrace.a: $(call objects,$(COMMON)) $(B)/obj/report_page.o
	@rm -f $@
	$(call say,AR)$(AR) qcs $@ $^

$(B)/unit/%: $(B)/obj/t/unit/%.o $(B)/libarmtrace.a
	$(link)

$(B)/replay/%: $(B)/obj/t/fuzz/%.o $(B)/obj/t/fuzz/replay.o $(B)/libarmtrace.a
	$(link)

$(B)/fuzzer/%: $(B)/obj/t/fuzz/%.o $(B)/libarmtrace.a
	$(call link,-fsanitize=fuzzer)

.SECONDEXPANSION:
$(TOOLS:%=$(B)/bin/%): $(B)/bin/%: $$(call objects,$$(sort $$(wildcard cmd/$$*.c cmd/$$*/*.c))) $(B)/libarmtrace.a
	$(link)

$(B)/share/armtrace/armtrace.py: common/stream/armtrace.py
	$(call say,CP)install -D -m 644 $< $@

# The files that the manual's examples name.
$(B)/share/armtrace/samples.tar.gz: t/tools/mksamples $(wildcard t/data/firmware/* t/data/*/*/perf.data)
	@mkdir -p $(@D)
	$(call say,TAR)t/tools/mksamples >$@

clean:
	rm -rf $(B)

# Trying and testing

demo: all
	@PATH="$(abspath $(B))/bin:$$PATH" t/tools/demo $(B)/demo.html

# With qemu as the EMULATOR, the tests find a folder of wrappers in place of the build.
TESTED = $(B)$(if $(EMULATOR),/emulated)
# The slowest tests start first, so that no core is idle at the end.
SLOW_TESTS = $(wildcard t/150[01]-*.t t/1400-*.t t/1403-*.t t/1201-*.t t/0501-*.t t/0710-*.t)
TESTS = $(SLOW_TESTS) $(UNITS:%=$(TESTED)/unit/%) $(filter-out $(SLOW_TESTS),$(sort $(wildcard t/*.t)))
TEST_JOBS ?= $(shell nproc)
# -g1 is enough for the lines in a report, and compiles faster.
SANITIZE = -O1 -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all -fsanitize

$(B)/emulated/%: $(B)/%
	@mkdir -p $(@D)
	$(call say,SH)printf '#!/bin/sh\nexec %s -0 "$$0" %s "$$@"\n' '$(EMULATOR)' '$(abspath $<)' >$@
	@chmod +x $@

$(B)/emulated/share: | $(BUILT_DATA)
	@mkdir -p $(@D)
	$(call say,LN)ln -sfn ../share $@

# The tests start the trace assembler hundreds of times, so it is compiled first.
# HEAVY_RUNTIME tells the tests that a cap on memory would hit the runtime, and not the tool.
check: $(PROGRAMS:%=$(TESTED)/%) $(BUILT_DATA) $(if $(EMULATOR),$(TESTED)/share)
	-@$(PYTHON) -m compileall -q t/tools/traceasm
	BUILD="$(abspath $(TESTED))" \
	HEAVY_RUNTIME=$(if $(EMULATOR),emulator,$(if $(findstring -fsanitize,$(CFLAGS)),sanitizer)) \
		prove --exec '' -j$(TEST_JOBS) $(TESTS)

# A report must not pass for the status 1 that many tests expect.
check-asan: | $(AFTER_DEPS)
	ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
		$(MAKE) B=$(B)/asan CFLAGS='$(SANITIZE)=address,undefined' check

check-tsan: | $(AFTER_DEPS)
	TSAN_OPTIONS=halt_on_error=1 $(MAKE) B=$(B)/tsan CFLAGS='$(SANITIZE)=thread' UNITS= FUZZERS= \
		TESTS='$(wildcard t/04*-threads.t)' check

SYSROOT = $(abspath $(B))/aarch64/sysroot

# LLVM's C headers suit any architecture, so the cross build takes the host's, and only the library from here.
$(SYSROOT): | $(AFTER_DEPS)
	.ci/packages sysroot arm64 $@ libllvm$$($(LLVM_CONFIG) --version | cut -d . -f 1)

check-aarch64: | $(SYSROOT)
	PKG_CONFIG_LIBDIR=$(SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig $(MAKE) B=$(B)/aarch64 \
		CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		CPPFLAGS='--sysroot=$(SYSROOT)' LDFLAGS='--sysroot=$(SYSROOT)' \
		LLVM_LIBS="$$($(LLVM_CONFIG) --link-shared --libs)" \
		EMULATOR="$$(command -v qemu-aarch64) -L $(SYSROOT)" check

fuzz: | $(AFTER_DEPS)
	$(MAKE) B=$(B)/fuzz CC=clang CFLAGS='$(SANITIZE)=fuzzer-no-link,address,undefined' \
		$(FUZZERS:%=$(B)/fuzz/fuzzer/%)

bench: all
	t/bench/run --bin $(B)/bin $(if $(PERF),--perf "$(PERF)") $(BENCH)

count: all
	t/bench/count --bin $(B)/bin $(COUNT)

lint: | $(AFTER_DEPS)
	.ci/lint

print-%:
	@:$(info $($*))

# Installing

page_path = "$(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(1)))/$(1)"

install: all
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(TOOLS:%=$(B)/bin/%)
	set -e; $(foreach page,$(PAGES),install -D -m 644 man/$(page) $(call page_path,$(page));)
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)" $(BUILT_DATA)
	install -D -m 644 -t "$(DESTDIR)$(PYTHONDIR)" common/stream/armtrace.py
	install -D -m 644 cmd/completion.bash "$(DESTDIR)$(COMPLETIONDIR)/armtrace"
	set -e; for tool in $(filter-out armtrace,$(TOOLS)); do \
		ln -sf armtrace "$(DESTDIR)$(COMPLETIONDIR)/$$tool"; done

uninstall:
	rm -f $(TOOLS:%="$(DESTDIR)$(BINDIR)/%") $(TOOLS:%="$(DESTDIR)$(COMPLETIONDIR)/%")
	rm -f $(foreach page,$(PAGES),$(call page_path,$(page)))
	rm -f "$(DESTDIR)$(PYTHONDIR)/armtrace.py" "$(DESTDIR)$(PYTHONDIR)"/__pycache__/armtrace.*.pyc
	rm -f $(DATA_FILES:%="$(DESTDIR)$(DATADIR)/%") "$(DESTDIR)$(DATADIR)"/__pycache__/armtrace.*.pyc
	rmdir "$(DESTDIR)$(DATADIR)/__pycache__" "$(DESTDIR)$(DATADIR)" 2>/dev/null || :

# The tarball holds the last commit, and nothing uncommitted.
dist: | $(AFTER_DEPS)
	@mkdir -p $(B)
	git archive --prefix=armtrace-$(VERSION)/ -o $(B)/armtrace-$(VERSION).tar.gz HEAD

deb: | $(AFTER_DEPS)
	+.ci/deb/build $(VERSION) $(B)

.PHONY: all deps clean demo check check-asan check-tsan check-aarch64 fuzz bench count lint install uninstall dist deb
.SECONDARY:
.DELETE_ON_ERROR:
-include $(wildcard $(B)/obj/*/*.d $(B)/obj/*/*/*.d $(B)/obj/*/*/*/*.d)
