import pytest

from tests.provider import StandIn


@pytest.fixture
def provider():
    with StandIn() as stand_in:
        yield stand_in
