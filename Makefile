PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet
PINNED := $(INSTALL) --constraint constraints.txt
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)
SHORT := --set steps=1e6 --set evaluation.times=3

.PHONY: install demo test test-older test-install bench docs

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
	$(BIN)/pytest --numprocesses 2 --dist worksteal

# The envs on the oldest Gymnasium and PettingZoo that we support.
test-older: .venv/with-dev
	$(INSTALL) --no-deps --upgrade --target .venv/older gymnasium==1.2.2 'pettingzoo==1.26.*'
	PYTHONPATH=$(CURDIR)/.venv/older $(BIN)/pytest --numprocesses 2 tests/games tests/interfaces \
		--ignore tests/games/test_bounds.py

test-install: .venv/with-dev
	$(BIN)/python tests/check_install.py

bench: .venv/with-peers
	$(BIN)/python benchmarks/speed.py docs/pictures/speed.png
	$(BIN)/python benchmarks/costs.py

docs: install
	$(BIN)/python docs/tables.py

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Kortspel needs Python 3.11 or later.")'
	$(PYTHON) -m venv .venv
	$(INSTALL) torch==2.13.0
	$(PINNED) --editable .
	touch $@

.venv/with-%: .venv/installed
	$(PINNED) --editable '.[$*]'
	touch $@
