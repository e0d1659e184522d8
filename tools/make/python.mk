# The Python package: its wheel, tests and benchmarks, and the lint of all Python in the repository.

PYTHON ?= python3
VENV := $(BUILD)/python/venv
PIP := $(VENV)/bin/python -m pip --quiet --disable-pip-version-check
PYTHON_TOOLS := $(VENV)/tools-installed
NATIVE_WHEEL := $(BUILD)/dist/gyre_uv-*-linux_*.whl
RUFF_SETTINGS := --config tools/lint/ruff.toml
PYTHON_TESTS := bindings/python/tests c_tests/programs/workloads crates/*/tests/**
PYTHON_SOURCES = $(shell git ls-files --cached --others --exclude-standard '*.py' $(PYTHON_TESTS:%=':!%'))

.PHONY: wheel python-package test-python test-python-git lint-python

$(VENV)/bin/python:
	$(PYTHON) -m venv $(VENV)

$(PYTHON_TOOLS): bindings/python/requirements-dev.txt | $(VENV)/bin/python
	$(PIP) install --requirement $<
	@touch $@

wheel: all | $(VENV)/bin/python
	rm -f $(NATIVE_WHEEL)
	$(PIP) wheel --no-deps --wheel-dir $(BUILD)/dist ./bindings/python

# Tests and benchmarks use the wheel, as a user would.
python-package: wheel $(PYTHON_TOOLS)
	$(PIP) install --force-reinstall --no-deps $(NATIVE_WHEEL)

test-programs: test-python
test-python: python-package
	$(VENV)/bin/python -m pytest --quiet -o cache_dir=$(abspath $(BUILD))/python/pytest bindings/python

# Installs the last commit. pip builds it in a clone, which is gone when the example runs.
test-python-git: FRESH := $(abspath $(BUILD))/python/from-git
test-python-git: all
	$(PYTHON) -m venv --clear $(FRESH)
	c_tests/install/seed-build $(BUILD) $(FRESH)/build
	env -u MAKEFLAGS BUILD=$(FRESH)/build $(FRESH)/bin/pip install --quiet --disable-pip-version-check \
	  --no-cache-dir "git+file://$(CURDIR)#subdirectory=bindings/python"
	rm -r $(FRESH)/build
	cp bindings/python/examples/hash_files.py $(FRESH)
	cd $(FRESH) && bin/python hash_files.py hash_files.py && bin/gyre --version

bench-python: python-package $(BUILD)/bench/callback_chain

lint-python: $(PYTHON_TOOLS)
	$(VENV)/bin/ruff check --no-cache $(RUFF_SETTINGS)
	$(VENV)/bin/ruff format --no-cache $(RUFF_SETTINGS) --diff --quiet
	@$(VENV)/bin/mypy --config-file tools/lint/mypy.ini --cache-dir $(BUILD)/python/mypy $(PYTHON_SOURCES)
