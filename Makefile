PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# uv leaves bytecode to be written on first import; without it every start takes seconds longer.
unexport PYTHONDONTWRITEBYTECODE

CORE := setup.py $(shell find lshdedup -name '*.pyx' -o -name '*.pxd' -o -name '*.h')
PIP := $(BIN)/uv pip install --quiet --python $(BIN)/python

.PHONY: demo build test test-slow lint bench reference

demo: build
	$(BIN)/lshdedup dedup data/sample

build: $(VENV)/.has-core

# Many tests wait for other processes, so three keep two cores busy. Compiling first spares them a wait for each other.
test: build $(VENV)/.has-dev
	$(BIN)/lshdedup compile
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile -m "not slow"

test-slow: build $(VENV)/.has-dev
	$(BIN)/python -m pytest -m slow

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(filter %.pyx %.pxd,$(CORE))
	$(BIN)/mypy

# WCXB=PATH adds the labelled pages of the open web.
bench: build $(VENV)/.has-bench
	$(BIN)/python -m benchmarks $(if $(WCXB),--wcxb "$(WCXB)")

reference: build
	$(BIN)/python -m tests.reference

# uv installs these dependencies in a fraction of pip's time.
$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

# Installing builds the core. An edit then rebuilds only the extensions that it touches.
$(VENV)/.has-lshdedup: pyproject.toml | $(BIN)/uv
	$(PIP) --editable . "cython>=3.3,<3.4" "setuptools>=77"
	touch $@ $(VENV)/.has-core

$(VENV)/.has-core: $(CORE) | $(VENV)/.has-lshdedup
	[ -z "$$(find $(CORE) -newer $@)" ] || $(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

$(VENV)/.has-%: pyproject.toml | $(VENV)/.has-lshdedup
	$(PIP) --editable ".[$*]"
	touch $@
