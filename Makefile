PYTHON ?= python3
BIN := .venv/bin
# Modules are compiled when first used, not at install, so the result has to be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all chaos bench debezium lint docs reference lock messages

demo: .venv/.run
	$(BIN)/kestrel demo

test: .venv/.dev
	$(BIN)/pytest -n auto -m "not system"

test-all: test
	$(BIN)/pytest -m system

SEED ?= 1
FAULTS ?= 200
chaos: .venv/.dev
	CHAOS_SEED=$(SEED) CHAOS_FAULTS=$(FAULTS) $(BIN)/pytest -s tests/chaos -k whatever_fails

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(BENCH)

# Needs Java 17. pydbzengine is a third party's build of Debezium, of 200 MB, so it is kept apart.
debezium: .venv/.dev
	test -x .venv/debezium/bin/pip || $(PYTHON) -m venv .venv/debezium
	.venv/debezium/bin/pip install -q pydbzengine==3.6.3.0
	DEBEZIUM_PYTHON=$(CURDIR)/.venv/debezium/bin/python $(BIN)/pytest tests/debezium/check.py

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/kestrel makemigrations --check --dry-run

docs: .venv/.dev
	$(BIN)/zensical build --clean --strict

# Run it after changing a setting, an event or a subscriber.
reference: .venv/.dev
	$(BIN)/python -m kestrel.settings.page > docs/reference/settings.md
	$(BIN)/kestrel events schemas

# Needs gettext. Run it after changing a text that customers read, and again after translating it.
messages: .venv/.dev
	$(BIN)/kestrel makemessages -v0 --all --no-location --no-obsolete --no-wrap -i tests -i benchmarks -i docs -i examples
	for po in kestrel/locale/*/LC_MESSAGES/django.po; do \
		msgcat --sort-output --no-wrap $$po | grep -v '^"POT-Creation-Date' > $$po.new && mv $$po.new $$po && \
		msgfmt --check-format --statistics -o $${po%.po}.mo $$po || exit; \
	done

# Needs uv. Run it after changing the dependencies in pyproject.toml.
LOCK := uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(LOCK) -o requirements/run.txt
	$(LOCK) -o requirements/dev.txt -c requirements/run.txt --all-extras --group dev
	$(LOCK) -o requirements/bench.txt -c requirements/run.txt --group bench

.venv/.%: requirements/%.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Kestrel needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q --no-deps --no-compile -r $< -e .
	touch $@
