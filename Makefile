PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock

.PHONY: demo test lint

demo: .venv/.app
	TAMIS_DATA_DIR="$${TAMIS_DATA_DIR:-tamis-demo}" $(BIN)/tamis demo $(ARGS)

test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadscope $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Tamis needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing into .venv. The first time, this takes a few minutes."
	$(INSTALL) --editable .
	@touch $@

.venv/.dev: .venv/.app
	$(INSTALL) --editable '.[dev]'
	@touch $@
