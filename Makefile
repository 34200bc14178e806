# make run                    serve the demo library
# make run SOUNDS=folder      serve your own sounds; LABELS=file and OPTIONS="--preset offline" are optional
# make test                   run the tests
# make test-postgres          run them with a throwaway PostgreSQL server too

PYTHON ?= python3
VENV ?= .venv
PYTEST = $(VENV)/bin/pytest --numprocesses 2 --dist loadfile $(OPTIONS)

# The recipes read these from the environment, so that spaces and quotes in a path stay text.
export SOUNDS LABELS

.PHONY: run test test-postgres lint

run: $(VENV)/.run
	@if [ -n "$$SOUNDS" ]; then set -- "$$SOUNDS"; else set -- --demo; fi; \
	if [ -n "$$LABELS" ]; then set -- "$$@" --labels "$$LABELS"; fi; \
	exec $(VENV)/bin/soundalike serve "$$@" $(OPTIONS)

test: $(VENV)/.test
	$(PYTEST)

test-postgres: $(VENV)/.test
	.ci/with-postgres $(PYTEST)

lint: $(VENV)/.test $(VENV)/.lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable .
	@touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable '.[$*]'
	@touch $@ $(VENV)/.run
