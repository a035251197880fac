import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.judging.providers.presets import PRESETS
from judgeforge_core.services.catalog import lookup

pytestmark = pytest.mark.slow

SECRET = "gate-s3cret-0123456789"


def test_a_gateways_headers_are_tried_and_saved_and_the_secret_never_comes_back(app, provider):
    app.open("judges").choose("Provider", PRESETS["azure"].title).type("Address", provider.root)
    app.choose("Model", "deployment").type("Name", "gate").unfold("Headers for a gateway")
    app.type("Headers, one a line", "X-Team support").sees("as Name: value")
    app.type("Headers, one a line", "X-Team: support").type("Names of secret headers", "X-Gate")
    app.type("Value of X-Gate", SECRET).press("Test").sees("It works").press("Save").sees("Forget X-Gate")
    app.press("Test").sees("It works").is_free_of_errors()
    assert [(sent["X-Team"], sent["X-Gate"]) for sent in provider.headers] == [("support", SECRET)] * 2

    app.main.get_by_text("Entra ID", exact=True).click()
    app.sees("goes only to Azure's own addresses").press("Save").sees("Saved version 2")
    assert lookup.stored(Judge, "gate").spec.auth == "entra"
    assert not any(SECRET.encode() in frame for frame in app.received)
