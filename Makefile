# Every target installs what it needs, without root. See docs/install.md.

PYTHON ?= python3
# For `leakline run`, `leakline serve`, pytest or the benchmarks: make run ARGS="--skip ppa"
ARGS ?=

BIN := .venv/bin
PINS := pipeline/constraints.txt
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint $(PINS)
CARGO := $(BIN)/python pipeline/setup/rust_toolchain.py
FUSESOC := tools=$$($(BIN)/leakline env) && eval "$$tools" && $(BIN)/fusesoc

EXTENSION := pipeline/leakline/_native.abi3.so
RUST_SOURCES := $(shell find pipeline/native \( -name target -o -name fuzz \) -prune -o -type f -print)
DEV := .venv/dev-installed

.PHONY: run serve lint sim synth test test-designs test-containers test-installs test-long test-peers bench bench-dashboard calibration cryptrisc gf256 hac masked_alu opentitan pqc prolead zkne fuzz clean libraries
.NOTPARALLEL:

run: $(EXTENSION)
	$(BIN)/leakline run $(ARGS)

serve: $(EXTENSION)
	$(BIN)/leakline serve $(ARGS)

lint: $(DEV) libraries
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python .github/lint
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) fmt --all --check
	$(FUSESOC) run --target lint leakline

sim synth: libraries
	$(FUSESOC) run --target $@ leakline

# The tests start hundreds of interpreters, which may not write bytecode themselves. Rust's tests
# take the time in which the others wait.
test: lint
	$(BIN)/python -m compileall -q api/leakline_api pipeline/leakline
	nice $(CARGO) test --locked --quiet & rust=$$!; \
		$(BIN)/pytest -m "not (designs or containers or installs or long or peers)" \
		--numprocesses=2 --dist=loadgroup --no-loadscope-reorder $(ARGS); \
		status=$$?; wait $$rust && exit $$status

# The test benches take one core, which the designs often leave idle.
test-designs: $(DEV) libraries
	($(FUSESOC) run --target sim leakline) & benches=$$!; \
		$(BIN)/pytest -m "designs and not long" $(ARGS); status=$$?; wait $$benches && exit $$status

test-containers: $(DEV) $(EXTENSION)
	$(BIN)/pytest -m containers $(ARGS)

test-installs: $(DEV) $(EXTENSION)
	$(BIN)/pytest -m installs -rP --show-capture=stdout $(ARGS)

test-long: $(DEV) libraries
	$(BIN)/pytest -m long $(ARGS)

test-peers: $(DEV) $(EXTENSION)
	$(BIN)/pytest -m peers -rP --show-capture=stdout $(ARGS)

bench: $(DEV) $(EXTENSION)
	$(BIN)/python pipeline/benchmarks/main.py $(ARGS)

bench-dashboard: $(DEV) $(EXTENSION)
	$(BIN)/python api/benchmarks/dashboard.py $(ARGS)

calibration: $(EXTENSION)
	$(BIN)/python pipeline/studies/calibration.py

cryptrisc gf256 hac pqc: $(EXTENSION)
	$(BIN)/leakline run hw/$@ --out leakline-out/$@ $(ARGS)
	$(BIN)/python pipeline/studies/$@.py leakline-out/$@/result.json

masked_alu: libraries
	$(INSTALL) matplotlib
	$(FUSESOC) run --target sim leakline --EveryOrder=1
	$(BIN)/leakline run hw/$@ --out leakline-out/$@ $(ARGS)
	$(BIN)/leakline run hw/$@ --out leakline-out/$@-orders -v dh --skip ppa \
		-p Order+firmware.defines.ORDER=1..31
	$(BIN)/python pipeline/studies/$@.py leakline-out/$@/result.json leakline-out/$@-orders/result.json

opentitan: $(EXTENSION)
	$(BIN)/leakline run pipeline/studies/opentitan.yml $(ARGS)

# make prolead ARGS=CHECKOUT
prolead: $(EXTENSION)
	$(BIN)/python pipeline/studies/prolead.py $(ARGS)

# make zkne ARGS=FOLDER, with the slow and fast corners of Nangate 45.
zkne: $(EXTENSION)
	$(BIN)/python pipeline/studies/zkne.py $(ARGS)

# Needs `cargo install cargo-fuzz`. A failing input is left in pipeline/native/fuzz/artifacts.
fuzz: $(DEV)
	$(CARGO) fuzz run --sanitizer none vcd -- -dict=fuzz/vcd.dict -len_control=0 -max_len=1024 \
		-max_total_time=120 -timeout=10 $(ARGS)

# Leaves the toolchain and the stage cache, which are in the user's cache folder.
clean:
	rm -rf .venv build dist leakline-out pipeline/native/target $(EXTENSION) *.egg-info
	rm -rf .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache
	find api hw pipeline -name __pycache__ -prune -exec rm -rf {} +

libraries: $(EXTENSION)
	$(BIN)/leakline libraries hw/*/leakline.yml --into build/libraries

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "leakline needs Python 3.11 or later: make PYTHON=python3.11"; exit 1; }
	$(PYTHON) pipeline/setup/create_venv.py .venv

# The editable install builds the extension in place.
$(EXTENSION): $(BIN)/pip pyproject.toml $(PINS) $(RUST_SOURCES)
	@echo "Installing leakline into .venv. The first time takes a few minutes."
	$(INSTALL) pip
	$(INSTALL) --build-constraint $(PINS) --editable .
	@test -s $@ && touch $@

$(DEV): $(BIN)/pip pyproject.toml $(PINS) | $(EXTENSION)
	$(INSTALL) --build-constraint $(PINS) --editable '.[dev]'
	@touch $@
