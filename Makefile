PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo setup engine test lint test-runtimes

demo: setup
	@$(BIN)/circdem benchmark

setup: .venv/installed
	@scripts/setup-engine.sh $(BIN)/python || echo "Going on with the methods that need no container engine."

# Unlike setup, this stops if there is no engine: the tests need one.
engine: .venv/installed
	@scripts/setup-engine.sh $(BIN)/python

.venv/installed: pyproject.toml constraints.txt
	@scripts/setup-venv.sh $(PYTHON)
	@touch $@

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	for source in dem_images/base/python dem_images/*/adapter.py; do \
	  MYPYPATH=dem_images/base/python $(BIN)/mypy $$source || exit 1; done

# lintr runs among the tests, in a container.
test: engine lint
	@scripts/setup-host.sh
	@scripts/setup-browser.sh
	@scripts/setup-cluster-tools.sh || echo "The tests of Podman, Apptainer and Slurm will not run."
	$(BIN)/pytest --numprocesses 2 --dist loadgroup

test-runtimes: engine
	@scripts/setup-cluster-tools.sh
	$(BIN)/pytest -m runtimes
