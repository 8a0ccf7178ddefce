# The first Python on the PATH that is new enough.
PYTHON ?= $(shell for one in python3 python3.13 python3.12 python3.11 python3.14 python; do \
	$$one -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$one && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test test-celery test-dagster test-duckdb test-guides test-long test-wheel lint

demo: .venv/.base
	$(BIN)/whogets demo

test: .venv/.test
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# Needs redis-server and PostgreSQL's programs; the test starts and stops them itself.
test-celery: .venv/.test .venv/.celery
	$(BIN)/pytest -m celery tests/nightly/test_celery.py

# Weeks of nights with faults put in, the daemon, kills, and the demo. Three at once, since some mostly wait.
test-long: .venv/.test
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile -m long

# Runs the commands in the README and in docs/.
test-guides: .venv/.test
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytest --numprocesses 2 -m guides tests/docs

# A night on the newest Dagster that pyproject.toml allows. Every other target runs on the oldest.
test-dagster: .venv/.test
	bash .ci/check-dagster

# Opens each kind of warehouse in the first and the latest DuckDB 1.x.
test-duckdb: .venv/.test
	bash .ci/check-duckdb

# Installs a wheel outside the checkout, without torch, and runs the demo.
test-wheel: .venv/.base
	PYTHON=$(PYTHON) bash .ci/check-wheel

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(if $(PYTHON),,$(error whogets needs Python 3.11 or later. Install it, or give its path as PYTHON=...))
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.test: .venv/.base
	$(INSTALL) '.[test,torch]'
	touch $@

.venv/.celery .venv/.lint: .venv/.%: .venv/.base
	$(INSTALL) '.[$*]'
	touch $@
