from tests import build
from tests.services.monitoring.problems import simulated


def test_the_route_gives_the_weak_spots_of_the_command(api, cli):
    build.metric()
    simulated.bot()
    found = api("GET /problems/weak-spots", dataset="bot", metric="correct")
    assert found["weak_spots"] and found == cli("problems", "--dataset", "bot", "--metric", "correct")
    api("GET /problems/weak-spots", dataset="bot", metric="unknown", status=404)
