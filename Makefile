PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= $(shell command -v python$(PYTHON_VERSION) || echo python3)
BIN := .venv/bin
# The tests start dozens of Python processes, which must not each compile the source again.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist worksteal
IMPORT_LINTER := .venv/import-linter/bin/lint-imports
IS_PYTHON_SUPPORTED = $(shell $(PYTHON) -c \
	'import sys; print("yes" if sys.version_info >= tuple(map(int, "$(PYTHON_VERSION)".split("."))) else "")')

.PHONY: run test test-full lint bench

run: .venv/app
	$(BIN)/ensemble-playground $(ARGS)

test: .venv/dev node_modules/.installed
	$(PYTEST) -m "not slow" $(ARGS)

test-full: .venv/dev node_modules/.installed
	$(PYTEST) $(ARGS)

lint: .venv/dev $(IMPORT_LINTER)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(IMPORT_LINTER) --no-cache
	npm install --no-audit --no-fund --no-package-lock
	npx biome ci

bench: .venv/dev
	$(BIN)/python -m benchmarks $(ARGS)

# An environment that was made for an earlier Python is replaced.
.venv/pyvenv.cfg: .python-version
	$(if $(IS_PYTHON_SUPPORTED),,$(error Ensemble Playground needs Python $(PYTHON_VERSION) or later: install it, or name it with PYTHON=))
	$(PYTHON) -m venv --clear .venv

.venv/app: .venv/pyvenv.cfg requirements.txt pyproject.toml
	$(BIN)/pip install -e .
	touch $@

.venv/dev: .venv/app requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	touch $@

# import-linter has its own environment, because its dependency rich would hold Pygments below version 3.
$(IMPORT_LINTER): .venv/pyvenv.cfg
	$(BIN)/python -m venv .venv/import-linter
	.venv/import-linter/bin/pip install "import-linter>=2.18"
	touch $@

# Without npm, the accessibility test is skipped.
node_modules/.installed: package.json
	if command -v npm >/dev/null; then npm install --no-audit --no-fund --no-package-lock && touch $@; fi
