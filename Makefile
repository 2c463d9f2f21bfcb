PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock

.PHONY: demo test lint translations

demo: .venv/.app
	TAMIS_DATA_DIR="$${TAMIS_DATA_DIR:-tamis-demo}" $(BIN)/tamis demo $(ARGS)

test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadscope $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

translations: .venv/.app
	$(BIN)/pybabel -q extract --mapping-file babel.cfg --no-location --output-file .venv/messages.pot .
	for file in templates/locale/*.po; do $(BIN)/pybabel update --input-file .venv/messages.pot \
		--output-file $$file --locale $$(basename $$file .po) --ignore-obsolete --no-fuzzy-matching \
		--ignore-pot-creation-date --no-wrap; done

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
