PYTHON ?= python3
BIN := .venv/bin

READING := src/inkdigit/reading
READER := build/reader
TRAIN = OPENBLAS_NUM_THREADS=1 $(BIN)/python scripts/train_reader.py
HANDWRITING ?= $(error set HANDWRITING to the folder of real data; see docs/reader.md)

.PHONY: demo test lint bench reader

demo: .venv/.installed
	$(BIN)/inkdigit train
	$(BIN)/inkdigit read --table docs/images/sample.jpg

# Each core has a process of its own, so BLAS's threads would only wait for one another.
test: .venv/.installed-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist worksteal

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.installed-bench
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/accuracy.py

# With -j3 the three networks train side by side. After a stop, the same command resumes.
reader: $(READER)/confidence.json
	cp $(READER)/finder.safetensors $(READING)/detection
	cp $(READER)/reader.safetensors $(READER)/second-reader.safetensors $(READING)/recognition
	cp $(READER)/confidence.json $(READING)/decision

$(READER)/finder.safetensors: | .venv/.installed-teach
	$(TRAIN) finder "$(HANDWRITING)" $(READER)

$(READER)/reader.safetensors: | .venv/.installed-teach
	$(TRAIN) recogniser "$(HANDWRITING)" $(READER)

$(READER)/second-reader.safetensors: | .venv/.installed-teach
	$(TRAIN) second "$(HANDWRITING)" $(READER)

$(READER)/confidence.json: $(addprefix $(READER)/,finder.safetensors reader.safetensors second-reader.safetensors)
	$(TRAIN) confidence "$(HANDWRITING)" $(READER)

.PRECIOUS: .venv/.installed-%

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
