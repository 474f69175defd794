PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# Or else each of pytest's processes would compile the same kernels.
COMPILE := $(BIN)/python -c "from hitgrid.world import warm_up; warm_up()"
CLIENT := clients/typescript
SPREAD ?= --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: run serve arena test test-bounds test-browser test-cluster test-typescript typescript generate bench bench-all bench-cluster lint format

run: $(VENV)/.has-service
	$(BIN)/hitgrid demo $(ARGS)

serve: $(VENV)/.has-service
	$(BIN)/hitgrid serve $(ARGS)

# The example game. Needs Node.js.
arena: typescript $(VENV)/.has-service
	node examples/arena/server/main.js $(ARGS) -- $(BIN)/hitgrid serve

test: $(VENV)/.has-test $(VENV)/.has-generator
	$(COMPILE)
	$(BIN)/python -m pytest $(SPREAD) --ignore tests/browser $(ARGS)

# Needs Node.js and Chromium.
test-browser: typescript $(VENV)/.has-test
	$(COMPILE)
	$(BIN)/python -m pytest tests/browser $(ARGS)

# Kernels do not check their indices. This compiles them again so that they do, to a cache of their own.
test-bounds: $(VENV)/.has-test
	NUMBA_BOUNDSCHECK=1 $(COMPILE)
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest $(SPREAD) tests/geometry tests/walking tests/world -k "not fcl" $(ARGS)

# Needs PostgreSQL's server programs, and pgbouncer.
test-cluster: $(VENV)/.has-test $(VENV)/.has-cluster
	$(BIN)/python -m pytest --cluster tests/http tests/storage tests/cluster $(ARGS)

# Needs Node.js and Chromium.
test-typescript: typescript $(VENV)/.has-test
	$(BIN)/python $(CLIENT)/scripts/generate.py --check
	npm run --prefix $(CLIENT) lint -- --config-path=. ../../examples/arena
	$(BIN)/python -m pytest tests/browser/typescript_client.py $(ARGS)

# Builds the TypeScript client, which checks its types, and installs the examples that use it.
typescript:
	npm install --prefix examples --no-audit --no-fund --ignore-scripts
	npm run --prefix examples postinstall
	npm install --prefix examples/arena --no-audit --no-fund --ignore-scripts

# The TypeScript client's types and routes, from the OpenAPI schema.
generate: $(VENV)/.has-service
	$(BIN)/python $(CLIENT)/scripts/generate.py

bench: $(VENV)/.has-bench
	$(BIN)/python loadtest/bench.py $(ARGS)

bench-all: bench
	$(BIN)/python loadtest/scaling.py
	$(BIN)/python loadtest/calls.py
	$(BIN)/python loadtest/hovering.py
	$(BIN)/python loadtest/cliffs.py
	$(BIN)/python loadtest/contacts.py
	$(BIN)/python loadtest/frames.py
	$(BIN)/python loadtest/picks.py
	$(BIN)/python loadtest/clashes.py
	$(BIN)/python loadtest/distances.py
	$(BIN)/python loadtest/selecting.py
	$(BIN)/python loadtest/clouds.py
	$(BIN)/python loadtest/snapping.py
	$(BIN)/python loadtest/planning.py
	$(BIN)/python loadtest/growth.py
	$(BIN)/python loadtest/wire.py
	$(BIN)/python loadtest/capacity.py

bench-cluster: $(VENV)/.has-cluster
	$(BIN)/python loadtest/cluster.py

lint: $(VENV)/.has-lint $(VENV)/.has-cluster
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(VENV)/.has-lint
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

$(BIN)/pip:
	$(PYTHON) -c "import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit('hitgrid needs Python 3.11 to 3.14: try make PYTHON=python3.11')"
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-service: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing hitgrid into $(VENV) ..."
	$(INSTALL) -e .
	@touch $@

# It asks for an older typer than hitgrid is tested with, so it has an environment of its own.
$(VENV)/.has-generator: Makefile | $(BIN)/pip
	$(BIN)/python -m venv $(VENV)/generator
	$(VENV)/generator/bin/python -m pip install --quiet --disable-pip-version-check openapi-python-client==0.29.1
	@touch $@

# One of the extras in pyproject.toml.
$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e ".[$*]"
	@touch $@
