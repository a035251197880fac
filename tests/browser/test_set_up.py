import pytest

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.setup import lab_file
from tests import build
from tests.services.runs.live import edit


@pytest.mark.slow
def test_segments_are_chosen_on_the_data_page_and_a_lab_file_says_what_it_kept(app, tmp_path):
    build.send(*({"input": "q", "metadata": {"topic": f"t{n % 3}", "country": f"c{n}"}} for n in range(60)))
    app.open("data", dataset="live").press("Datasets").sees("broken down by topic.")
    app.choose("Break down by", "country").press("Save segments").sees("saved", "broken down by country.")
    assert list(datasets.segments(datasets.get("live"))) == ["country"]

    build.send({"input": "I am ann@example.com", "output": "Order 1234567890 of CUST-42 has left."})
    app.type("Also mask these patterns, one regular expression to a line", r"CUST-\d+").unfold("Preview masking")
    app.sees("Names and addresses in free text are not found", "I am <EMAIL_1>", "Order 1234567890 of <CUSTOM_1>")
    app.main.get_by_text("Before it is stored", exact=True).click()
    app.settle().press("Save masking").sees("New items are masked before they are stored")
    assert datasets.get("live").mask_patterns == (r"CUST-\d+",)

    file = tmp_path / "lab.yaml"
    file.write_text("metrics: [{name: polite, type: boolean}]", encoding="utf-8")
    lab_file.apply_file(file.read_bytes())
    edit(Metric, "polite", judge_instructions="Edited.")
    app.turn_to("metrics").press("lab.yaml").upload(file).press("Apply").sees("Kept", "judge_instructions")
    assert lookup.stored(Metric, "polite").spec.judge_instructions == "Edited."
