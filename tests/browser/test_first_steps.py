"""From an empty install to a first scored file."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_the_sample_is_scored_with_no_key(app):
    app.open().sees("Score your first file").press("Use a sample file").sees("10 items, no model calls")
    app.press("Score the file").sees("Of 10 answers: 7 good", "Frames have a warranty of two years.")
    assert app.download("Download the scored sheet").stat().st_size
    app.turn_to(dataset="sample-answers").sees("70.0%", "10 answers")
    expect(app.main).not_to_contain_text("Score your first file")


def test_a_file_without_expected_answers_leads_to_a_model_and_back(app, provider, tmp_path):
    sheet = tmp_path / "answers.csv"
    sheet.write_text("question,answer\nWhy?,Because.\n")
    app.open().press("Upload a file").upload(sheet).press("Import").sees("This judge can score none")
    app.follow("Connect a model").choose("Provider", "OpenAI-compatible")
    app.type("Address", provider.url).choose("Model", "stand-in-small").press("Save")
    app.turn_to().sees("answers is ready.", "stand-in-small is connected.").press("Score answers")
    app.sees("1 item, 1 model call").press("Score the file").sees("Of 1 answer: 1 good")
