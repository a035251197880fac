import pytest

from tests.roles import lab as installation


@pytest.fixture
def lab(database, provider):
    return installation.fill(provider)
