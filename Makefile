PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A strict editable install links each file, which lets editors resolve `tracefolio`. A new file needs a new link.
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --config-settings editable_mode=strict --editable
FOLDERS := $(shell find generator themes -type d -not -name __pycache__)

.PHONY: demo demo-stores test lint format docs benchmark

demo: $(VENV)/.installed
	$(BIN)/tracefolio build --demo

demo-stores: $(VENV)/.installed-dev
	$(BIN)/python -m tests.demo.pack

test: $(VENV)/.installed-dev
	-$(BIN)/python -m tests.browser.chromium
	$(BIN)/pytest -n auto

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check . .ci
	$(BIN)/ruff format --check . .ci
	$(BIN)/mypy --strict generator
	PYTHONPATH=. $(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6 lint --error-on-warnings

format: $(VENV)/.installed-dev
	$(BIN)/ruff format . .ci

docs: $(VENV)/.installed-dev
	$(BIN)/python docs/write_commands.py

benchmark: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks

$(VENV)/.installed: pyproject.toml $(FOLDERS)
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(INSTALL) '.[dev]'
	touch $@
