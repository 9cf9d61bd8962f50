PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
READY := .venv/ready
PYTEST := "$(BIN)/pytest" --numprocesses=auto --dist=loadgroup

.PHONY: demo test lint components test-real test-exhaustive test-upstream faults picture golden lock bench clean

demo: $(READY)  ## Provision, verify and delete a 3.1 cluster in the sandbox
	PATH="$(BIN):$$PATH" examples/demo.sh

test: $(READY)  ## The tests that need nothing but this checkout
	$(PYTEST) -m "not real and not exhaustive"

lint: $(READY)
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	PATH="$(BIN):$$PATH" ANSIBLE_ROLES_PATH="$(CURDIR)/playbooks/roles" ansible-lint playbooks

components:  ## Installs Debian packages, so it needs root
	tests/real/install

test-real: $(READY) components  ## The tests on real components
	$(PYTEST) -m "real and not exhaustive"

test-exhaustive: $(READY) components  ## Those that take too long for every change
	$(PYTEST) -m exhaustive

faults: $(READY)  ## The figures of docs/reliability.md
	$(PYTEST) tests/faults -m "not real" -k "every_request or planted"

test-upstream: $(READY) components  ## Those that need the real installer and Origin; see tests/upstream/README.md
	tests/upstream/install
	"$(BIN)/pytest" -m upstream

picture: $(READY)  ## Record the README's terminal run anew
	PATH="$(BIN):$$PATH" docs/record-picture

golden: $(READY)  ## Rewrite the golden files and the generated reference
	OSC_UPDATE_GOLDEN=1 "$(BIN)/pytest" tests/test_render.py tests/test_docs.py -k "golden or table or reference"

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
