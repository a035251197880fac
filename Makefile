PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder
# The tests start many processes, which would each compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo serve test test-all lint docs bench requirements wheels

demo: .venv/installed
	$(BIN)/judgeforge serve --demo

serve: .venv/installed
	$(BIN)/judgeforge serve

test: .venv/installed-dev
	$(PYTEST) -m "not slow"

test-all: .venv/installed-dev
	$(PYTEST)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python -m typer judgeforge_core.cli.main utils docs --name judgeforge --title Commands --output docs/reference/commands.md
	$(BIN)/python -m docs.generate

# ITEMS=100000 makes it quicker. Each peer gets an environment of its own.
ITEMS ?= 1000000
bench: .venv/installed-dev bench/.peer/installed bench/.phoenix/installed
	@printf '| What | Measured |\n|---|---|\n'
	@$(BIN)/python -m bench.starting
	@$(BIN)/python -m bench.judging bench/.peer/bin/python
	@$(BIN)/python -m bench.traces bench/.phoenix/bin/phoenix
	@$(BIN)/python -m bench.recovery
	@$(BIN)/python -m bench.client
	@$(BIN)/python -m bench.sheets
	@$(BIN)/python -m bench.lab
	@$(BIN)/python -m bench.fleet
	@$(BIN)/python -m bench.neighbours
	@$(BIN)/python -m bench.scale $(ITEMS)

# After a change of the dependencies in pyproject.toml.
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml
requirements: .venv/installed-dev
	$(COMPILE) -o requirements.txt
	$(COMPILE) --extra dev -c requirements.txt -o requirements-dev.txt

# Fails if a user of one of these would need a compiler.
PLATFORMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 x86_64-apple-darwin aarch64-apple-darwin x86_64-pc-windows-msvc
wheels: .venv/installed-dev
	for platform in $(PLATFORMS); do \
	  $(BIN)/uv pip compile --quiet --python-version 3.11 --python-platform $$platform --only-binary :all: \
	    requirements.txt >/dev/null || { echo "A wheel is missing for $$platform."; exit 1; }; \
	done

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "JudgeForge needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt -e .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	touch $@

bench/.peer/installed:
	$(PYTHON) -m venv bench/.peer
	bench/.peer/bin/python -m pip install --quiet arize-phoenix-evals==3.9.4 'openai[aiohttp]'
	touch $@

bench/.phoenix/installed:
	$(PYTHON) -m venv bench/.phoenix
	bench/.phoenix/bin/python -m pip install --quiet arize-phoenix==20.26.1 'opentelemetry-sdk<1.46'
	touch $@
