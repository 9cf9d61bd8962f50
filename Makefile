PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
READY := .venv/ready

.PHONY: demo test lint test-real test-upstream golden lock bench clean

demo: $(READY)  ## Provision, verify and delete a 3.1 cluster in the sandbox
	PATH="$(BIN):$$PATH" examples/demo.sh

test: $(READY)  ## The tests that need nothing but this checkout
	"$(BIN)/pytest" -m "not real" --numprocesses=auto --dist=loadfile

lint: $(READY)
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	PATH="$(BIN):$$PATH" ANSIBLE_ROLES_PATH="$(CURDIR)/playbooks/roles" ansible-lint playbooks

test-real: $(READY)  ## The tests on real components; installs Debian packages, so it needs root
	tests/real/install
	"$(BIN)/pytest" -m real

test-upstream: $(READY)  ## Only those that need the real installer and Origin; see docs/testing.md
	tests/real/install
	"$(BIN)/pytest" -m upstream

golden: $(READY)  ## Rewrite the golden files and the generated reference
	OSC_UPDATE_GOLDEN=1 "$(BIN)/pytest" tests/test_render.py tests/test_docs.py

lock:  ## Needs uv
	uv pip compile --quiet --universal --python-version=3.11 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file=requirements.lock

bench: $(READY)
	PATH="$(BIN):$$PATH" benchmarks/run

clean:
	rm -rf .venv .cache

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install --quiet --disable-pip-version-check --requirement=requirements.lock --editable=.
	touch $@
