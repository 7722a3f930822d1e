# make run    install into .venv, then run the pipeline; pass flags with ARGS="--profile cpu"
# make test   install, then run the tests
VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin

.PHONY: run test lint install

run: install
	$(BIN)/luigi --module pipeline FullRun $(ARGS)

test: .venv/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/.installed

.venv/.python$(VERSION):
	$(PYTHON) -m venv --clear .venv
	touch $@

.venv/.installed: .venv/.python$(VERSION) pyproject.toml constraints.txt
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
