PYTHON ?= python3
MINUTES ?= 30
BIN := .venv/bin

.PHONY: derived screenshots recording bundle demo test test-slow test-long lint parts guest bench soak

demo: .venv/installed
	$(BIN)/shiftwright demo

# Bytecode first: where Python may not write it, each of the many processes would compile the package again.
test: parts
	@$(BIN)/python -m compileall -q shiftwright tui screens workflows
	$(BIN)/pytest -n 2 --dist loadfile

# Three workers for two cores: many of these tests wait for a timeout.
test-slow: parts
	$(BIN)/python -m tests.lab.parts oldest newest
	$(BIN)/pytest -m slow -n 3 --dist loadfile

test-long: parts
	$(BIN)/pytest -m long -n 2

# BENCH takes options, as in: make bench BENCH="--runs 1 --pods 2000"
bench: .venv/installed
	@$(BIN)/python -m tests.lab.parts current oc peers >&2
	@$(BIN)/python -m bench $(BENCH)

soak: parts
	$(BIN)/python -m tests.endurance.soak $(MINUTES)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

parts: .venv/installed
	$(BIN)/python -m tests.lab.parts
	$(BIN)/python -m tests.lab.ansible

derived: .venv/installed
	$(BIN)/python -m tests.lab.derived

bundle: .venv/installed
	$(BIN)/python -m bundle dist

screenshots: recording
	$(BIN)/python -m tests.lab.screenshots docs/pictures

recording: parts
	$(BIN)/python -m tests.lab.recording docs/pictures/incident.svg

# The qemu guest with real systemd. Building it needs root, and the Debian packages that docs/extending.md names.
guest: .venv/installed
	$(BIN)/python -m tests.lab.guest

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "shiftwright needs Python 3.11 or later. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
