import pytest

from tests.reported import trials
from tests.reported.by_hand import Run


@pytest.fixture(scope="session")
def publish(tmp_path_factory):
    return lambda data, study: Run.of(data, study, tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="session")
def pressure(publish):
    return publish(*trials.pressure())


@pytest.fixture(scope="session")
def doses(publish):
    return publish(*trials.doses())


@pytest.fixture(scope="session")
def relapse(publish):
    return publish(*trials.relapse())


@pytest.fixture(scope="session")
def survival(publish):
    return publish(*trials.survival())


@pytest.fixture(params=["pressure", "doses", "relapse", "survival"])
def run(request):
    """Each kind of trial in turn."""
    return request.getfixturevalue(request.param)
