import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"  # each core already has a worker

import pytest
from hypothesis import HealthCheck, settings

from tests.render.engines import ENGINES
from tests.support import ROOT, serving

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=600, derandomize=False
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def demo():
    """A real server with the demo model."""
    with serving(ROOT / "models") as server:
        yield server


@pytest.fixture
def applicant(demo):
    return demo.get("/models/credit").json()["example"]["instances"][0]


@pytest.fixture(
    scope="module",
    params=["sqlite", "duckdb", pytest.param("postgresql", marks=pytest.mark.system)],
)
def engine(request):
    with ENGINES[request.param]() as opened:
        yield opened
