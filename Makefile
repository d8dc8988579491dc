PYTHON ?= python3
BIN := .venv/bin
FOLDERS := models producers trainer workers

.PHONY: demo install lint test faults services services-stop benchmark lock docs schemas

demo: install
	@$(BIN)/elek demo

# The links let mypy and editors see the four folders where they are installed, inside `elek`.
install: .venv/installed $(FOLDERS:%=elek/%)

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "elek needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode --constraint constraints.txt \
		--quiet --editable '.[dev]'
	@touch $@

$(FOLDERS:%=elek/%):
	ln -s ../$(@F) $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Many tests wait for servers, so three at a time suit two cores.
test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile

faults: install
	$(BIN)/python -m tests.faults

# The password that docker-compose.yml asks for.
.env:
	umask 077; echo "POSTGRES_PASSWORD=$$($(PYTHON) -c 'import secrets; print(secrets.token_hex(32))')" > $@

services: install
	@$(BIN)/python -m tests.services start

services-stop: install
	@$(BIN)/python -m tests.services stop

# CORPORA is the folder of the public corpora; those that it lacks are downloaded.
CORPORA ?= corpora
benchmark: install
	$(BIN)/uv pip install --python $(BIN)/python --constraint constraints.txt --quiet \
		--editable '.[benchmark]'
	$(BIN)/python -m benchmarks.speed $(CORPORA)
	$(BIN)/python benchmarks/english.py $(CORPORA)
	$(BIN)/python benchmarks/files.py $(CORPORA)
	$(BIN)/python benchmarks/spans.py $(CORPORA)
	$(BIN)/python benchmarks/learning.py $(CORPORA)

docs: install
	$(BIN)/python docs/generated/write.py

schemas: install
	$(BIN)/python docs/schemas/write.py

lock:
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --custom-compile-command 'make lock' --output-file constraints.txt
