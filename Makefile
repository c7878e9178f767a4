PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo docs test lint

demo: .venv/installed
	$(BIN)/casekit floors examples/demo
	$(BIN)/casekit review examples/demo --in examples/demo/gold.csv --random --reviewer model
	$(BIN)/casekit graph examples/demo
	$(BIN)/casekit score examples/demo
	$(BIN)/casekit export-targets examples/demo --soft -o examples/targets.csv
	head -n 2 examples/targets.csv
	$(BIN)/casekit report examples/demo -o examples/report.html

docs: .venv/installed
	$(BIN)/python docs/write_options.py


# A file's tests stay with one worker, so that its costly fixtures are made once. PYTEST_FLAGS=--slow runs more.
# The source is compiled first, or with PYTHONDONTWRITEBYTECODE each subprocess would compile it again.
test: .venv/installed-dev
	$(BIN)/python -m compileall -q casekit adapters rubrics
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(PYTEST_FLAGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

# TORCH picks the build of PyTorch: the tested release by default.
TORCH ?= torch==2.13.0

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q "$(TORCH)" -e ".[dev,models]"
	touch $@ .venv/installed
