import pytest

from tests.traces.captured import EXPORTS

pytestmark = pytest.mark.slow


def test_a_file_of_spans_is_previewed_and_imported_as_turns(app):
    app.open("data").upload(EXPORTS / "phoenix-dataframe.jsonl").sees("Make one item of each trace", "Fjell is lighter")
    app.press("Import").sees("Imported 5 items into phoenix-dataframe")
