import pytest

from tests.annotation.studio.live import home, studio  # noqa: F401
from tests.pipeline.runs import new_folder, tiny_settings


@pytest.fixture(scope="session")
def settings(tiny_bart, tiny_xlnet):
    return tiny_settings(tiny_bart, tiny_xlnet)


@pytest.fixture
def fresh(tmp_path, settings):
    """A folder in which nothing has run."""
    return new_folder(tmp_path / "fresh", settings)


@pytest.fixture(scope="session")
def clean_run(tmp_path_factory, settings):
    """One FullRun, for tests that only read its results."""
    folder = new_folder(tmp_path_factory.mktemp("run") / "clean", settings)
    folder.first = folder.luigi()
    return folder


@pytest.fixture
def done(tmp_path, clean_run):
    """A copy of it."""
    return clean_run.copy(tmp_path / "done")
