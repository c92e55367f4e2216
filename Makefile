PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# uv leaves bytecode to be written on first import; without it every start takes seconds longer.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint bench reference

demo: $(VENV)/.has-lshdedup
	$(BIN)/lshdedup dedup data/sample

# Many tests wait for other processes, so three keep two cores busy. Compiling first spares them a wait for each other.
test: $(VENV)/.has-dev
	$(BIN)/lshdedup compile
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile -m "not slow"

test-slow: $(VENV)/.has-dev
	$(BIN)/python -m pytest -m slow

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# WCXB=PATH adds the labelled pages of the open web.
bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks $(if $(WCXB),--wcxb "$(WCXB)")

reference: $(VENV)/.has-lshdedup
	$(BIN)/python -m tests.reference

# uv installs these dependencies in a fraction of pip's time.
$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

$(VENV)/.has-%: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".$(if $(filter-out lshdedup,$*),[$*])"
	touch $@
