import os
import subprocess
import sys

import fuzzed_clouds
import pytest


@pytest.mark.parametrize("presets", [[], ["ship"]], ids=["default", "ship"])
def test_every_fuzzed_cloud_gets_a_result_or_a_refusal_under_a_memory_cap(presets):
    """In a process of its own, which can be capped."""
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output(
        [sys.executable, fuzzed_clouds.__file__, *presets], text=True, env=os.environ | threads
    )
    statuses = dict(line.split(",")[0].split(": ") for line in output.splitlines())
    refused = {"NaN", "too wide", "too high", "too narrow", "no step", "no fields", "cut short"}
    assert {name for name, status in statuses.items() if status == "blind"} == refused
    assert len(statuses) == 16
