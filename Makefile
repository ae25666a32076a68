PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PIP_INSTALL ?= $(BIN)/python -m pip install
INSTALL = $(PIP_INSTALL) --quiet --no-compile --constraint requirements.lock --editable

.PHONY: demo test lint bench extras docs site lock lowest

demo: $(VENV)/.base
	$(BIN)/featqual run

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: extras
	$(BIN)/python -m benchmarks

# With torch and the peers installed, `make test` also tests `hf`, and reads what lhotse itself writes.
extras: $(VENV)/.all

docs: $(VENV)/.dev
	$(BIN)/python -m tests.reference > docs/cli.md

site: $(VENV)/.dev
	$(BIN)/mkdocs build

lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-annotate \
		--no-emit-package featqual --custom-compile-command "make lock" --output-file requirements.lock

# The tests with each direct dependency at its lower bound. It needs uv.
lowest:
	uv venv --quiet --seed --clear --python 3.11 .venv-lowest
	uv pip compile pyproject.toml --extra ssl --extra cluster --resolution lowest-direct --no-deps --quiet \
		--python .venv-lowest --output-file .venv-lowest/bounds.txt
	uv pip install --quiet --python .venv-lowest --constraint .venv-lowest/bounds.txt --editable ".[dev,ssl]"
	.venv-lowest/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) ".[dev]"
	touch $@

$(VENV)/.all: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) ".[dev,ssl,bench]"
	touch $@ $(VENV)/.dev
