# make            .venv with rekeysim, the embedded engine, and the INET library where INET is found
# make paper      the Table III sweep and Figures 7 to 10
# make comparison all protocols head to head, with figures
# make testbed    measure this machine's TCP and strongSwan, as root; ARGS=--help lists its options
# make test, test-slow, lint, regress, baselines, docs, site, bench, makefiles, clean
#
# MODE=debug builds the INET library for debugging. ENGINE=inet runs on INET, and fails without it.
# SANITIZE=1 builds the C++ tests with ASan and UBSan, and runs the regression cases under them too.
# JOBS=N limits the parallel jobs. ARGS='--repeat=5' is passed to `rekeysim run`.

PYTHON ?= python3
MODE ?= release
ENGINE ?= embedded
JOBS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
RESULTS ?= results/TableIII$(if $(filter inet,$(ENGINE)),-inet)
BENCH ?= speed trains tcp overhead sweep design tunnels spokes key_network resume reading rare
export MODE ENGINE

ifeq ($(filter embedded inet,$(ENGINE)),)
$(error ENGINE is "$(ENGINE)". Use ENGINE=embedded or ENGINE=inet)
endif

BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
INET := $(BIN)/python -m rekeysim._inet
CPP = $(shell find src/rekeysim testbed tests/cpp -name '*.cc' -o -name '*.h')
# The folders are listed too: their dates change when a file is removed.
ENGINE_SOURCES := $(shell find src/rekeysim/core src/rekeysim/embedded)
TEST_BUILD := build/tests$(if $(SANITIZE),-sanitized)
TEST_FLAGS := -O1 -D_GLIBCXX_ASSERTIONS
ifdef SANITIZE
# With sanitizers, GCC warns of uninitialized values inside its own <regex>.
TEST_FLAGS += -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -Wno-maybe-uninitialized
endif

.PHONY: all paper comparison test test-slow lint regress baselines docs site bench testbed makefiles clean test-build
.NOTPARALLEL:

all: .venv/engine.stamp
	@$(INET) build

paper: all
	$(BIN)/rekeysim run rrp -c TableIII --engine $(ENGINE) -j $(JOBS) --result-dir '$(RESULTS)' $(value ARGS)
	$(BIN)/rekeysim plot '$(RESULTS)'

comparison: RESULTS = results/comparison$(if $(filter inet,$(ENGINE)),-inet)
comparison: all
	for config in Tradeoff HeadToHead Untuned Recovery Frontier; do \
	    $(BIN)/rekeysim run comparison -c $$config --engine $(ENGINE) -j $(JOBS) --result-dir '$(RESULTS)'/$$config $(value ARGS) && \
	    $(BIN)/rekeysim plot '$(RESULTS)'/$$config || exit; \
	done

test: all test-build
ifdef SANITIZE
	$(TEST_BUILD)/rekeysim-tests --gtest_brief=1 & \
	$(BIN)/python tests/regression/regress.py check --program $(TEST_BUILD)/rekeysim-engine; \
	status=$$?; wait $$! && exit $$status
else
	$(TEST_BUILD)/rekeysim-tests --gtest_brief=1
endif
	$(BIN)/pytest --numprocesses $(JOBS) -m 'not slow'

test-slow: all
	$(BIN)/pytest --numprocesses $(JOBS) --dist worksteal -m slow

# clang-tidy spends most of its time in library headers, so it reads each folder as one unit.
# OMNeT++'s Define_ macros take their names from the line number, so each file gets a prefix of its own.
lint: UNIQUE = MAKE_UNIQUE_WITHIN_FILE
lint: .venv/lint.stamp
	@mkdir -p build/tidy
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	@echo clang-format; $(BIN)/clang-format --dry-run --Werror $(CPP)
	flags=$$($(INET) cflags) && \
	for part in $${flags:+src/rekeysim/inet} tests/cpp src/rekeysim/core src/rekeysim/embedded; do \
	    unit=build/tidy/$${part##*/}.cc; \
	    find $$part -name '*.cc' | sort | awk 'NR > 1 { print "#undef $(UNIQUE)\n#define $(UNIQUE)(name) __OPPCONCAT2(name##" NR "_, __LINE__)  // NOLINT" } \
	        { print "#include \"" $$0 "\"  // NOLINT(bugprone-suspicious-include)" }' >$$unit; \
	    echo $$unit; \
	done | xargs -P $(JOBS) -I {} $(BIN)/clang-tidy --quiet {} -- \
	    -std=c++17 -fno-caret-diagnostics -DINET_IMPORT -DREKEYSIM_NED_FOLDER='""' -I. -Isrc $(CPPFLAGS) $$flags

regress: all
	$(BIN)/python tests/regression/regress.py check

baselines: all
	$(BIN)/python tests/regression/regress.py update

docs: all
	$(BIN)/python tools/generate_docs.py -j $(JOBS)

# The generated pages are committed, so the site needs no engine.
site: .venv/site.stamp
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build
	@echo "Open build/site/index.html in a browser."

.venv/site.stamp: pyproject.toml | $(BIN)/pip
	$(PIP) install $$($(BIN)/python -c 'import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["project"]["optional-dependencies"]["site"])' <$<)
	@touch $@

bench: all
	for name in $(BENCH); do $(BIN)/python benchmarks/$$name.py || exit; done

# It measures real stacks, so it needs no engine.
testbed: | $(BIN)/pip
	@$(BIN)/python -c 'import scipy' 2>/dev/null || $(PIP) install scipy
	CXX='$(CXX)' $(BIN)/python -B -m testbed $(value ARGS)

# For `make -C src` and the IDE: it needs OMNeT++'s and INET's setenv, and none of our Python.
makefiles:
	@command -v opp_makemake >/dev/null && [ -n "$$INET_ROOT" ] || \
	    { echo "Source the setenv scripts of OMNeT++ and INET first." >&2; exit 1; }
	cd src && opp_makemake -f --deep --make-so -o rekeysim -O out -P .. -Xrekeysim/embedded \
	    -KCFLAGS_EXTRA=-ffp-contract=off -DINET_IMPORT -I. '-I$$(INET_PROJ)/src' '-L$$(INET_PROJ)/src' \
	    '-lINET$$(D)' -lcrypto "-KINET_PROJ=$$INET_ROOT"

# Results and .venv stay.
clean:
	rm -rf build out src/Makefile src/librekeysim* .venv/engine.stamp

test-build:
	@$(call need_header,gtest/gtest.h,GoogleTest is missing. Install libgtest-dev or gtest-devel.)
	@command -v cmake >/dev/null || [ -x $(BIN)/cmake ] || $(PIP) install cmake
	PATH="$$PATH:$(CURDIR)/$(BIN)" cmake -S . -B $(TEST_BUILD) -DREKEYSIM_TESTS=ON \
	    -DCMAKE_CXX_FLAGS='$(TEST_FLAGS)' --log-level=WARNING
	PATH="$$PATH:$(CURDIR)/$(BIN)" cmake --build $(TEST_BUILD) --parallel $(JOBS) -- --no-print-directory

need_header = echo | $(CXX) $(CPPFLAGS) -x c++ -E -include $(1) - >/dev/null 2>&1 || { echo "$(2)" >&2; exit 1; }

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	    { echo "rekeysim needs Python 3.11 or later. Name one with PYTHON=." >&2; exit 1; }
	$(PYTHON) -m venv .venv

# Without build isolation the build folder stays valid, so only changed files compile.
.venv/engine.stamp: pyproject.toml CMakeLists.txt $(ENGINE_SOURCES) | $(BIN)/pip
	@command -v $(firstword $(CXX)) >/dev/null || \
	    { echo "The C++ compiler $(CXX) is missing. Install g++, or name another with CXX=." >&2; exit 1; }
	@$(call need_header,openssl/evp.h,OpenSSL's headers are missing. Install libssl-dev or openssl-devel.)
	@echo "Building the embedded engine and installing rekeysim in .venv"
	@touch $@.new
	@$(PIP) install 'scikit-build-core>=0.11' $$(command -v cmake >/dev/null || echo cmake)
	@PATH="$$PATH:$(CURDIR)/$(BIN)" CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(PIP) install --no-build-isolation -e '.[test]'
	@mv $@.new $@

.venv/lint.stamp: pyproject.toml | .venv/engine.stamp
	PATH="$$PATH:$(CURDIR)/$(BIN)" $(PIP) install --no-build-isolation -e '.[lint]'
	@touch $@
