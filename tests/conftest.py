from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """Without torch, the modules that test training are skipped, and not imported."""
    if isinstance(collector, pytest.Module) and collector.path.parent.name == "training" and not find_spec("torch"):
        collector.collect = lambda: pytest.skip("needs the train extra", allow_module_level=True)
    return (yield)


@pytest.fixture
def training():
    """For a test elsewhere that trains."""
    if not find_spec("torch"):
        pytest.skip("needs the train extra")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside recordings and trials, which lies beside the checkout where it is present."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip(f"needs outside recordings in {folder}")
    return folder
