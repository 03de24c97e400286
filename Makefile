PYTHON ?= python3
TORCH ?= 2.13.0
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
LOWEST := .venv-lowest/$(SCRIPTS)
INSTALL := $(BIN)/python -m pip install --quiet
PINNED := $(INSTALL) --constraint constraints.txt
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)
SHORT := --set steps=1e6 --set evaluation.times=3
# The checkout to measure beside: a folder, or by default the last release, taken from git.
BESIDE ?= .venv/checkout-bd1e58b
# Where `make baselines` keeps its runs.
BASELINES ?= runs/baselines

.PHONY: install demo test test-all test-lowest test-install bench bench-beside baselines docs

install: .venv/installed

demo: install
	$(BIN)/kortspel train stop_the_bus $(SHORT) --out $(DEMO)/bus
	$(BIN)/kortspel benchmark stop_the_bus $(DEMO)/bus --players 2 --games 20000
	$(BIN)/kortspel train banka_baver $(SHORT) --out $(DEMO)/banka
	$(BIN)/kortspel benchmark banka_baver $(DEMO)/banka --players 2

test: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m 'not slow'

test-all: test
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m slow

# The tests on the lowest versions that pyproject.toml admits, but for torch, which is TORCH.
test-lowest: .venv-lowest/torch-$(TORCH)
	NUMBA_CACHE_DIR="$(CURDIR)/.venv-lowest/numba" $(LOWEST)/pytest --numprocesses 2 --dist worksteal

test-install: .venv/with-dev
	$(BIN)/python tests/check_install.py

bench: .venv/with-peers
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/interfaces.py
	$(BIN)/python benchmarks/costs.py

bench-beside: install $(BESIDE)
	$(BIN)/python benchmarks/beside.py $(BESIDE)

baselines: install
	$(BIN)/python benchmarks/baselines.py $(BASELINES) --workers 0
	$(BIN)/python docs/tables.py

docs: .venv/with-docs
	$(BIN)/python docs/tables.py
	$(BIN)/jupytext --quiet --update --to ipynb docs/tutorial.md
	$(BIN)/sphinx-build --quiet --fail-on-warning docs site

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Kortspel needs Python 3.11 or later.")'
	$(PYTHON) -m venv .venv
	$(INSTALL) torch==2.13.0
	$(PINNED) --editable .
	touch $@

.venv/with-%: .venv/installed
	$(PINNED) --editable '.[$*]'
	touch $@

.venv/checkout-%: | .venv/installed
	git archive --prefix=$@/ --output=$@.tar $*
	tar -xf $@.tar
	rm $@.tar

.venv-lowest/torch-$(TORCH): pyproject.toml tests/lower_bounds.py
	$(PYTHON) -m venv --clear .venv-lowest
	$(LOWEST)/python tests/lower_bounds.py > .venv-lowest/bounds.txt
	$(LOWEST)/python -m pip install --quiet --constraint .venv-lowest/bounds.txt \
		torch==$(TORCH) --editable '.[dev]'
	touch $@
