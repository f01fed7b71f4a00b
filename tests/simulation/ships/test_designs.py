import numpy as np
import pytest

pytest.importorskip("embreex")

from marine_perception.labelled import SHIP_CLASSES
from marine_perception.simulation.shapes import make_shape
from marine_perception.simulation.shapes.mesh import assemble, box, lathe
from marine_perception.simulation.ships.designs import HELD_OUT, TRAINING, build_ship, draw_design
from marine_perception.simulation.ships.model import from_shape


@pytest.mark.parametrize("kind", TRAINING)
def test_training_never_draws_a_held_out_structure(kind):
    rng, held = np.random.default_rng(0), {design.structure for each in HELD_OUT.values() for design in each}
    drawn = {draw_design(kind, rng, False).structure for _ in range(1500)}
    assert not drawn & held
    assert drawn >= {design.structure for design in TRAINING[kind]}
    assert len(drawn) > len(TRAINING[kind]) or kind == "container_ship", "whose designs differ only in the house"
    assert {draw_design(kind, rng, True) for _ in range(100)} == set(HELD_OUT[kind])


def test_every_class_has_designs_on_both_sides():
    assert set(SHIP_CLASSES) < TRAINING.keys() == HELD_OUT.keys()


@pytest.mark.parametrize("held_out", [False, True])
@pytest.mark.parametrize("kind", TRAINING)
def test_a_ship_is_as_long_as_asked_and_its_box_ends_on_its_structure(kind, held_out):
    rng = np.random.default_rng(1)
    for _ in range(20):
        model = build_ship(kind, rng, held_out)
        shape = model.shape
        assert np.isfinite(shape.vertices).all() and len(shape.reflectivity) == len(shape.faces)
        assert 2 * shape.width < shape.length and 0 < model.height_m <= shape.height + 1e-4
        assert np.abs(shape.vertices[:, 2] - model.height_m).min() < 1e-3
        assert kind != "boat" or 3 <= shape.length <= 15.3
    assert build_ship(kind, rng, held_out, length_m=42.0).shape.length == pytest.approx(42.0, rel=0.03)


def test_a_mast_is_no_part_of_a_small_crafts_height():
    parts = [box((0, 0, 0), (6, 2, 1.5)), lathe((0, 0, 0), (0, 7), (0.08, 0.04))]
    assert from_shape(assemble("boat", parts, 0.5), "boat").height_m == pytest.approx(1.5)
    assert from_shape(make_shape("pile", np.random.default_rng(0)), "shore").height_m > 1
