PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: install demo test test-system lint bench constraints

install: $(READY)

$(READY): pyproject.toml infra/constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "MSDMT needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint infra/constraints.txt --editable '.[dev]'
	touch $@

demo: $(READY)
	$(BIN)/msdmt demo

test: $(READY)
	$(BIN)/pytest -m 'not system'

# Needs Chromium, PostgreSQL's server programs and `docker compose`.
test-system: $(READY)
	$(BIN)/pytest -m system

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m tests.benchmarks

# Pins whatever is installed. Local build tags such as +cpu are left to each machine.
constraints:
	$(BIN)/pip list --format freeze --exclude msdmt --exclude pip --exclude setuptools \
		| sed 's/+.*//' > infra/constraints.txt
