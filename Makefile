PYTHON ?= python3
BIN := .venv/bin
NEWEST_PYTHON := 3.15
MIDDLE_PYTHON := 3.13
WINDOWS_PYTHON := 3.12
OLDEST_PYTHON := 3.11
PYTEST := -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal
# Once, for all test processes.
COMPILE_KERNELS := -c 'from puzzlekit.search.native.runtime.kernel_cache import compile_all; compile_all()'

# Tests start many processes, which are slow without bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-long test-firefox test-newest test-middle test-oldest test-windows lint docs bench

demo: .venv/has-core
	$(BIN)/puzzlekit verify hanoi n=15 pegs=4 --solver frame-stewart

test: .venv/has-test
	$(BIN)/python $(COMPILE_KERNELS)
	$(BIN)/python $(PYTEST) -m 'not long'

test-long: .venv/has-test
	$(BIN)/python $(COMPILE_KERNELS)
	$(BIN)/python $(PYTEST) -m long

# The gestures and the quick tests. The others are left to Chromium, which is quicker.
test-firefox: .venv/has-test
	PUZZLEKIT_BROWSER=firefox $(BIN)/python -m pytest -m browser -k '(test_gestures or not long) and not every_family' tests/views

test-newest: .envs/newest/ready
	.envs/newest/bin/python $(COMPILE_KERNELS)
	.envs/newest/bin/python $(PYTEST) $(addprefix tests/,frontends/test_kept_rules.py frontends/test_lifting.py frontends/test_tracing.py frontends/test_tracing_programs.py search/test_engines_agree.py search/test_algorithms.py storage/test_fingerprints.py jit/test_own_code.py jit/test_defences.py)

# Each Python has its own bytecode, which the tracer and the compiler read.
test-middle: .envs/middle/ready
	.envs/middle/bin/python $(PYTEST) -m 'not long' $(addprefix tests/,proofs/test_user_solvers.py frontends/test_kept_rules.py frontends/test_lifting.py frontends/test_tracing.py storage/test_fingerprints.py jit/test_own_code.py jit/test_defences.py)
	.envs/middle/bin/python $(PYTEST) tests/proofs/test_user_solvers.py -k 'textbook or (each_mistake and 3)'

test-oldest: .envs/oldest/ready
	.envs/oldest/bin/python -m pytest tests/test_smoke.py

test-windows: .envs/windows/ready
	.ci/wine .envs/windows -m pytest tests/test_wine.py

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-docs
	$(BIN)/python docs/method_table.py
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

bench: .venv/has-bench
	$(BIN)/python benchmarks/core.py
	$(BIN)/python benchmarks/proofs.py
	$(BIN)/python benchmarks/answers.py
	$(BIN)/python benchmarks/search.py
	$(BIN)/python benchmarks/quick.py
	$(BIN)/python benchmarks/specialists.py
	$(BIN)/python benchmarks/own_code.py
	$(BIN)/python benchmarks/everyday_code.py
	$(BIN)/python benchmarks/plain_rules.py
	$(BIN)/python benchmarks/planted_faults.py
	$(BIN)/python benchmarks/disk.py
	$(BIN)/python benchmarks/whole_space.py
	$(BIN)/python benchmarks/schedule.py
	$(BIN)/python benchmarks/sweeps.py
	$(BIN)/python benchmarks/player.py
	$(BIN)/python benchmarks/peers.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter core,$*),,[$*])'
	@touch $@

# For CI's .venv. The tests take a fifth less time on conda-forge's build than on one without profile-guided optimisation.
.envs/optimised/ready:
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --channel conda-forge python=$(OLDEST_PYTHON)
	@touch $@

.envs/newest/ready: VERSION := $(NEWEST_PYTHON)
.envs/middle/ready: VERSION := $(MIDDLE_PYTHON)
.envs/newest/ready .envs/middle/ready: pyproject.toml
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --channel conda-forge python=$(VERSION) pip
	$(@D)/bin/python -m pip install --quiet --editable '.[testing]' pytest pytest-xdist
	@touch $@

.envs/oldest/ready: pyproject.toml .ci/lowest_versions.py
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --channel conda-forge python=$(OLDEST_PYTHON) pip
	$(@D)/bin/python -m pip install --quiet --editable . pytest $$($(@D)/bin/python .ci/lowest_versions.py)
	@touch $@

# uv, unlike pip, can choose wheels and dependencies for another platform. Wine lacks what Python's _wmi module calls.
.envs/windows/ready: pyproject.toml | .venv/has-wine
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --channel conda-forge --platform win-64 python=$(WINDOWS_PYTHON)
	rm $(@D)/DLLs/_wmi.pyd
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target $(@D)/Lib/site-packages \
		--python-platform x86_64-pc-windows-msvc --python-version $(WINDOWS_PYTHON) \
		--requirements pyproject.toml --extra testing pytest scipy
	@touch $@
