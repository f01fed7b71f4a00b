"""The shipped detectors in the whole pipeline, on simulated scenes."""

from dataclasses import replace

import numpy as np
import pytest
from outings import outing
from scenes import run

from marine_perception.evaluation.metrics import within_reach
from marine_perception.io.parameters import load_parameters
from marine_perception.io.results import result_line
from marine_perception.labelled import SHIP_CLASSES
from marine_perception.settings import Mounting, Settings, ShipDetection
from marine_perception.ships.stage import ShipDetector
from marine_perception.simulation.scenario import Scenario


def test_the_ship_preset_reports_every_ship_in_view_and_names_most():
    pytest.importorskip("embreex")
    from marine_perception.simulation.ships.passage import hull_outline_m, passage

    voyage, preset = passage(1_000_001, duration_s=3.0), load_parameters(["ship"]).settings("ship_a")
    settings = replace(preset, mounting=Mounting(hull_outline_m=tuple(hull_outline_m(voyage.rigs[0]))))
    last = result_line(run(voyage.stream, settings)[-1].result)
    (truth,) = (line["objects"] for line in voyage.truth if line["stamp_ns"] == last["stamp_ns"])
    ships = [each for each in truth if each["class"] in SHIP_CLASSES and each["returns"] >= 20]
    near = within_reach(last["obstacles"], ships)
    named = np.equal.outer(*(np.array([each["class"] for each in side], object) for side in (last["obstacles"], ships)))
    assert last["status"] == "ok" and len(ships) >= 5 and near.any(axis=0).all()
    assert (near & named).any(axis=0).mean() >= 0.7


def test_a_usv_in_a_harbour_names_boats_and_makes_none_of_the_quay():
    harbour = outing(Scenario(1_000_002, 4.0, vessels=("alpha",), place="harbour"))
    lines, found = {line["stamp_ns"]: line["objects"] for line in harbour.truth}, []
    for frame in run(harbour.stream)[10:]:
        ships = [each for each in result_line(frame.result)["obstacles"] if each["class"] in SHIP_CLASSES]
        afloat = [each for each in lines[frame.result.stamp_ns] if each["class"] != "shore"]
        found += within_reach(ships, afloat).any(axis=1).tolist() if ships else []
    assert found and all(found)


def test_a_provider_that_is_missing_is_named(caplog):
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("this onnxruntime has CUDA")
    ShipDetector("alpha", Settings(ships=ShipDetection(provider="cuda")))
    assert "is cuda" in caplog.text and "on cpu" in caplog.text
