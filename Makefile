PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: report test test-lowest lint lab reports taiwan bench lock

report: $(READY)  ## the synthetic example study
	$(BIN)/boardlens run --out output/example

test: $(READY)
	$(BIN)/pytest -n auto --dist loadgroup

test-lowest: $(READY)  ## a quick study and the reader's tests, with every dependency at its lower bound
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable . ipykernel==6.17.1
	$(BIN)/uv pip install --quiet --python .venv-lowest pytest hypothesis openpyxl
	.venv-lowest/bin/boardlens run --quick --no-cache --out output/lowest
	.venv-lowest/bin/pytest -q tests/io

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lab: $(READY)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/jupyter lab --notebook-dir . --LabApp.default_url=/lab/tree/notebooks/01-overview.ipynb

reports: $(READY)  ## the pages that are kept in the repository
	$(BIN)/boardlens run data/example/study.toml --out output/example
	mkdir -p reports
	cp output/example/report.html reports/example.html
	$(BIN)/boardlens export notebooks/*.ipynb --out reports/notebooks

taiwan: $(READY)  ## FILINGS=folder reads the five filings from there, and downloads nothing
	$(BIN)/python data/taiwan-2023/build.py $(if $(FILINGS),--from "$(FILINGS)")
	$(BIN)/boardlens run data/taiwan-2023/study.toml --out output/taiwan-2023
	cp output/taiwan-2023/report.html reports/taiwan-2023.html

bench: $(READY)  ## PARTS="regression features commands controls growth scale" runs the others
	$(BIN)/python benchmarks/run.py $(PARTS)

lock: $(READY)
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate -q -o requirements.lock

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@
