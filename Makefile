# Each target installs what it needs into .venv. Only Python 3.11+ and make are assumed.
PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
export PATH := $(BIN):$(PATH)

.PHONY: demo test lint bench test-wmtrace

demo: $(VENV)/wmtrace.installed
	$(BIN)/wmtrace demo

test: lint test-wmtrace

lint: $(VENV)/all.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyrefly check
	cd wmtrace && $(BIN)/lint-imports

test-wmtrace: $(VENV)/all.installed
	cd wmtrace && $(BIN)/pytest

bench: $(VENV)/all.installed
	$(BIN)/python wmtrace/benchmarks/detection.py
	$(BIN)/python wmtrace/benchmarks/calibration.py

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/wmtrace.installed: wmtrace/pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing WMTrace into $(VENV)"
	$(INSTALL) --editable wmtrace
	touch $@

$(VENV)/all.installed: wmtrace/pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing every product and the development tools into $(VENV)"
	$(INSTALL) --editable 'wmtrace[all,dev]'
	touch $@
