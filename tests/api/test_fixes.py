from tests import build


def test_a_problem_is_tracked_and_a_fix_shipped_corrected_and_taken_back(api, provider):
    build.judge(provider)
    build.items(5, "bot")
    at = f"/problems/{api('POST /problems', {'name': 'Rude'}, status=201, dataset='bot')['id']}"
    api(f"POST {at}/track", status=422)
    assert api(f"GET {at}/track", judge="model")["tracked"] is False
    tracked = api(f"POST {at}/track", judge="model")
    assert (tracked["tracked"], tracked["metric"], tracked["cost"]["calls"]) == (True, "rude", 5)
    api(f"GET {at}/fix", status=404)
    api(f"POST {at}/fix", {"shipped_at": "2999-01-01"}, status=422)
    assert api(f"POST {at}/fix", status=201)["verdict"] in ("not measured", "too early")
    corrected = api(f"PATCH {at}/fix", {"note": "New prompt", "shipped_at": "2024-03-15"})
    assert (corrected["note"], corrected["shipped_at"][:7]) == ("New prompt", "2024-03")
    api(f"DELETE {at}/fix", status=204)
    api(f"DELETE {at}/track", status=204)
    assert api(f"GET {at}")["status"] == "open"
