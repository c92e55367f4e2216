PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/uv pip install --quiet --python $(BIN)/python
CORE := setup.py $(shell find lshdedup -name '*.pyx' -o -name '*.pxd' -o -name '*.h')

SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# Python's own allocator would hide small objects from the sanitizer, and Python frees little at exit.
SANITIZED := PYTHONPATH=. PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1
CORE_TESTS ?= tests/html tests/regions tests/markdown tests/sketches tests/matching $(wildcard tests/*/test_mutants.py)
FUZZ_SECONDS ?= 1800

# uv leaves bytecode to be written on first import; without it every start takes seconds longer.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo build test test-slow test-sanitized fuzz lint bench reference

demo: build
	$(BIN)/lshdedup dedup data/sample

build: $(VENV)/.has-core

# Many tests wait for other processes, so three keep two cores busy.
test: build $(VENV)/.has-dev
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile -m "not slow"

test-slow: build $(VENV)/.has-dev
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile -m slow

# Builds a copy of the checkout in build/$(1), with the flags $(2).
define build_copy
	mkdir -p build/$(1)
	git ls-files -z --cached --others --exclude-standard | xargs -0 cp --parents --update --target-directory build/$(1)
	cd build/$(1) && $(2) $(BIN)/python setup.py --quiet build_ext --inplace
endef

# This build also takes the portable form of each vector loop, which `make test` does not reach on x86-64.
test-sanitized: $(VENV)/.has-dev
	$(call build_copy,sanitized,LSHDEDUP_CFLAGS="$(SANITIZERS) -DLSHDEDUP_PORTABLE")
	cd build/sanitized && $(SANITIZED) \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libubsan.so)" \
		$(BIN)/python -m pytest --numprocesses 2 --capture=sys $(CORE_TESTS)

# Needs clang. What it finds stays in build/fuzzed, and the next run goes on from there.
fuzz: $(VENV)/.has-fuzz
	$(call build_copy,fuzzed,CC=clang LSHDEDUP_CFLAGS="$(SANITIZERS) -fsanitize=fuzzer-no-link")
	cd build/fuzzed && $(SANITIZED) \
		LD_PRELOAD="$$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so" \
		$(BIN)/python -m tests.html.fuzz corpus -max_total_time=$(FUZZ_SECONDS)

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(filter %.pyx %.pxd,$(CORE)) training/*.pyx
	$(BIN)/mypy

# WCXB=PATH adds the labelled pages of the open web.
bench: build $(VENV)/.has-bench
	$(BIN)/python -m benchmarks $(if $(WCXB),--wcxb "$(WCXB)")

reference: build
	$(BIN)/python -m tests.reference

# uv installs the dependencies in a fraction of pip's time.
$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

# Installing builds the core. After an edit, only the extensions that it touches are built again.
$(VENV)/.has-lshdedup: pyproject.toml | $(BIN)/uv
	$(PIP) --editable . "cython>=3.3,<3.4" "setuptools>=77"
	touch $@ $(VENV)/.has-core

$(VENV)/.has-core: $(CORE) | $(VENV)/.has-lshdedup
	@[ -z "$$(find $(CORE) -newer $@)" ] || $(BIN)/python setup.py --quiet build_ext --inplace
	@touch $@

$(VENV)/.has-%: pyproject.toml | $(VENV)/.has-lshdedup
	$(PIP) --editable ".[$*]"
	touch $@
