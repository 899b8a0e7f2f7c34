import pytest

from tests.share import studies


@pytest.fixture(scope="session")
def full():
    """Shared between tests, so treat it as read-only."""
    return studies.with_findings(studies.full_study())


@pytest.fixture(scope="session")
def plain():
    """Shared between tests, so treat it as read-only."""
    return studies.plain_study()
