PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint snapshots reference lock

demo: .venv/ready  ## Open the sample data
	$(BIN)/anvia-studio tui --demo

test: .venv/ready  ## Run the tests
	$(BIN)/pytest -q -n auto

lint: .venv/ready  ## Style, types and import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

snapshots: .venv/ready  ## Redraw snapshots/; look at each changed picture before you commit it
	$(BIN)/pytest -q -k snapshot --snapshot-update

reference: .venv/ready  ## Rewrite the pages that are made from the program
	$(BIN)/python -m tests.reference

lock: $(BIN)/uv  ## Resolve pyproject.toml into requirements.lock
	$(BIN)/uv pip compile --quiet --universal --generate-hashes --python-version 3.11 \
		--custom-compile-command "make lock" --group dev --extra semantic pyproject.toml -o requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/ready: pyproject.toml requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.lock
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	touch $@
