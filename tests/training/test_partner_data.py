import numpy as np
import pytest

from marine_perception.errors import InputError
from marine_perception.partner.matcher import MIN_POINTS, Matcher
from marine_perception.training.partner import scoring
from marine_perception.training.partner.bank import SIGHTED, SURVEYED, TEST_SEED, cached_bank, make_bank
from marine_perception.training.partner.batches import make_batch


@pytest.fixture(scope="module")
def unseen():
    return make_bank(range(TEST_SEED, TEST_SEED + 100))


@pytest.fixture(scope="module")
def outcomes(unseen):
    return scoring.play(unseen, scoring.matcher_scorer(Matcher()))


def test_the_shipped_model_picks_hulls_that_it_has_never_seen(outcomes):
    assert outcomes.precision(outcomes.within(51, np.inf)) >= 0.95
    assert outcomes.precision(outcomes.within(10, 50)) >= 0.80


def test_the_shipped_model_needs_the_right_templates(unseen):
    scorer, stranger = scoring.matcher_scorer(Matcher()), iter(np.roll(unseen.hulls[:, 0, SURVEYED], 1, axis=0))
    found = scoring.play(unseen, lambda _, candidates: scorer([unseen.cluster(n) for n in next(stranger)], candidates))
    assert found.precision(found.points > 0) < 0.6


def test_the_shipped_model_can_say_no(outcomes):
    logits = outcomes.logits[outcomes.within(51, np.inf) & ~outcomes.look_alike]
    assert (logits[:, 0] > 0).mean() > 0.9
    assert (logits[:, 1:].max(1) < 0).mean() > 0.8


def test_frames_have_the_stated_mix(outcomes):
    assert set(np.isfinite(outcomes.logits).sum(1)) == set(range(2, 9))
    assert outcomes.look_alike.mean() == pytest.approx(0.25, abs=0.03)


def test_a_scorer_that_cannot_tell_scores_nothing(unseen):
    found = scoring.play(unseen, lambda _, candidates: np.zeros(len(candidates)))
    assert found.precision(found.points > 0) == 0


def test_clusters_start_from_five_points(unseen):
    counts = np.diff(unseen.starts)
    assert counts.min() == counts[unseen.hulls[:, :, SIGHTED]].min() == MIN_POINTS


def test_a_batch_labels_its_frames_rightly(unseen):
    batch = make_batch(unseen, 64, np.random.default_rng(0))
    assert batch["partner"].sum(1) == pytest.approx(1)
    assert batch["other"].sum(1) == pytest.approx(1, abs=1e-5)
    is_partner = batch["partner"][np.arange(16)[:, None, None], batch["slots"]] > 0
    assert (is_partner == (batch["answers"][..., None] == np.arange(8))).all()
    templates = batch["templates"][batch["views"] > 0]
    assert templates.tolist() == list(range(batch["partner"].shape[1], len(batch["points"])))


def test_a_cached_bank_is_the_bank_of_its_seeds(tmp_path):
    assert np.array_equal(cached_bank(range(2), tmp_path).xyz, make_bank(range(2)).xyz)
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="damaged"):
        cached_bank(range(2), tmp_path)
