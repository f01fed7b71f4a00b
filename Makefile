PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
HAS_ROS := $(BIN)/python -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('rclpy'))"
NO_ROS := No ROS 2 here: its wheels exist for Linux x86-64, up to Python 3.13, and none is sourced.

# Where .venv has the ROS wheels, a sourced ROS installation must not mix with them.
ifeq ($(shell uname -sm),Linux x86_64)
unexport PYTHONPATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH COLCON_PREFIX_PATH _ROS_WHEELS_BOOTSTRAP_COMPLETE
ifdef ROS_DISTRO
unexport LD_LIBRARY_PATH
endif
endif

.PHONY: demo test lint messages pins

demo: .venv/demo.stamp
	@if $(HAS_ROS); then set -x; $(BIN)/marine-perception launch dual_usv out:=out/demo overwrite:=true; \
	else echo "$(NO_ROS) Running the same stages without it."; $(BIN)/marine-perception demo --out out/demo --overwrite; fi

test: lint
	$(BIN)/python -m pytest -q -rs --numprocesses 2 --dist loadfile

lint: .venv/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Rewrites the .msg files from the dataclasses.
messages: | $(BIN)/python
	$(BIN)/python -m marine_perception.ros.schema

# Needs uv. Keeps the present pins where they still fit.
pins:
	echo torch==2.13.0 | uv pip compile pyproject.toml --constraint - --quiet --universal --python-version 3.10 \
		--extra ros --extra train --extra dev --no-annotate --custom-compile-command "make pins" --output-file constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/demo.stamp: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv"
	$(INSTALL) --editable ".[ros]"
	touch $@

.venv/test.stamp: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, with torch"
	$(INSTALL) --editable ".[ros,train,dev]"
	touch $@ .venv/demo.stamp
