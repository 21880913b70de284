PYTHON ?= python3
BIN := .venv/bin
BIOME := npx --yes @biomejs/biome@2.6.12

.PHONY: run test setup lint bench sweep fuzz screenshots pins

run: setup
	$(BIN)/woundroll serve

# Three workers keep two cores busy, since many tests wait for a browser or a server.
test: setup
	$(BIN)/pytest -n 3 --dist worksteal

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Woundroll needs Python 3.11 or later: set PYTHON.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[test]'
	touch $@

# Needs npx, for the linter of the scripts and the stylesheet.
lint: setup
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[lint]'
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/djlint templates
	$(BIOME) lint --error-on-warnings

bench: setup
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[bench]'
	$(BIN)/python -m benchmarks

sweep: setup
	$(BIN)/python -m tests.sweep

# `make fuzz SEED=2 COUNT=200` goes elsewhere and further.
fuzz: setup
	$(BIN)/python -m tests.fuzz $(or $(SEED),1) $(or $(COUNT),50)

# Needs Chromium.
screenshots: setup
	$(BIN)/python -m tests.screenshots

# Needs uv.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate -q -o constraints.txt
