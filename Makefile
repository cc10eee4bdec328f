# Each target installs what it needs into .venv. Only Python 3.11+ and make are assumed.
PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
export PATH := $(BIN):$(PATH)

EHP := ehp/packages/ehp-sn ehp/packages/ehp-research
PRODUCTS := wmtrace typebench ehp
PACKAGES := wmtrace typebench $(EHP)

.PHONY: demo demo-typebench demo-ehp test lint bench $(PRODUCTS:%=test-%)

demo: $(VENV)/wmtrace.installed
	$(BIN)/wmtrace demo

demo-typebench: $(VENV)/typebench.installed
	$(BIN)/typebench compare click

demo-ehp: $(VENV)/ehp.installed
	$(BIN)/ehp-sn reproduce arena-grid-cells

# WMTrace's tests take as long as the other two products' together.
test: lint
	$(MAKE) --jobs=2 $(PRODUCTS:%=test-%)

lint: $(VENV)/all.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyrefly check
	for product in $(PRODUCTS); do (cd $$product && $(BIN)/lint-imports) || exit 1; done

$(PRODUCTS:%=test-%): test-%: $(VENV)/all.installed
	cd $* && $(BIN)/pytest

bench: $(VENV)/all.installed
	for name in detection cuda generation scan service inspection calibration long_texts location dialects; \
		do $(BIN)/python wmtrace/benchmarks/$$name.py || exit 1; done
	$(BIN)/python typebench/benchmarks/harness.py

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/wmtrace.installed: wmtrace/pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing WMTrace into $(VENV)"
	$(INSTALL) --editable wmtrace
	touch $@

$(VENV)/typebench.installed: typebench/pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing typebench into $(VENV)"
	$(INSTALL) --editable typebench
	touch $@

$(VENV)/ehp.installed: $(EHP:%=%/pyproject.toml) constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing EHP-SN into $(VENV)"
	$(INSTALL) $(EHP:%=--editable %)
	touch $@

$(VENV)/all.installed: $(PACKAGES:%=%/pyproject.toml) constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing every product and the development tools into $(VENV)"
	$(INSTALL) --editable 'wmtrace[all,dev]' --editable 'typebench[dev]' \
		$(EHP:%=--editable '%[dev]')
	touch $@
