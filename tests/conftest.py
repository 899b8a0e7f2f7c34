import pytest

from tests.share import studies


@pytest.fixture(scope="session", autouse=True)
def no_saved_studies(tmp_path_factory):
    """Neither a test nor a server that it starts may touch the studies of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BNENGINE_STUDIES", str(tmp_path_factory.mktemp("studies")))
        yield


@pytest.fixture(scope="session")
def full():
    """Shared between tests, so treat it as read-only."""
    return studies.with_findings(studies.full_study())


@pytest.fixture(scope="session")
def plain():
    """Shared between tests, so treat it as read-only."""
    return studies.plain_study()
