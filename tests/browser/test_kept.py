"""What people gave stays, on the pages that import and delete."""

import io

import openpyxl
import pytest

from judgeforge_core.domain.selection import ALL
from judgeforge_core.services.analysis import load_ratings
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import curation
from tests import build
from tests.figures.marked import item

pytestmark = pytest.mark.slow


def test_a_second_upload_is_confirmed_scored_alone_and_given_back(app, provider, tmp_path):
    build.judge(provider)
    sheet = tmp_path / "answers.csv"
    sheet.write_text("id,question,answer,Relevance\n1,q,a,0.83\n2,r,b,0.41\n3,s,c,0.5\n")
    app.open("score").upload(sheet).sees("'Relevance' may hold labels").press("Import").sees("3 items, 3 model calls")
    assert load_ratings.labelled_metrics(datasets.get("answers")) == {}
    build.ratings({"1": True}, "answers", "correctness")

    sheet.write_text("id,question,answer,Relevance\n3,s,c,0.5\n1,q,new,0.9\n")
    app.unfold("Import a new file").upload(sheet).press("Import").sees("would replace 1 labelled answer")
    assert load_ratings.labelled_metrics(datasets.get("answers")) == {"correctness": 1}
    app.press("Replace the labelled answers").sees("Labelled answers that were replaced: 1", "2 items, 2 model calls")
    app.press("Score the file").sees("Of 2 answers")
    book = openpyxl.load_workbook(io.BytesIO(app.download("Download the scored sheet").read_bytes()))
    assert [",".join(row[:4]) for row in book.active.values] == sheet.read_text().splitlines()

    build.send(item(0))
    curation.copy_to_golden(datasets.get("live"), ALL, "golden")
    app.turn_to("data", view="Datasets", dataset="live").unfold("Delete this dataset").sees("(not 1 copy in 'golden')")
    app.type("Type its name to confirm", "live").press("Delete for good").sees("live is deleted")
    assert datasets.size(datasets.get("golden")) == 1
