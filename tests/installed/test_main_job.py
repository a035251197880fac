import json
import subprocess
import zipfile
from pathlib import Path

import httpx2
import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.installed.conftest import CHECKOUT

LAB = """
metrics:
  - {name: correct, type: boolean}
judges:
  - {name: model, provider: openai-compatible, base_url: "%s", model: m}
"""


def test_the_wheel_holds_the_pages_the_sql_and_the_built_in_sets(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    beside = [CHECKOUT / "streamlit_app.py", *CHECKOUT.glob("pages/*.py"), *CHECKOUT.glob("sql/*.sql")]
    assert {f"judgeforge_core/_app/{path.relative_to(CHECKOUT).as_posix()}" for path in beside} <= names
    assert {f"judgeforge_core/builtin/corrections_{language}.jsonl" for language in ("ko", "en", "de")} <= names
    assert [name for name in names if "__pycache__" in name or not name.startswith("judgeforge")] == []


def drawn(url, page):
    """The elements that the page's script sends to a browser."""
    request, elements = BackMsg(), []
    request.rerun_script.page_name, request.rerun_script.query_string = page, "dataset=golden"
    with connect(f"ws{url.removeprefix('http')}/_stcore/stream", subprotocols=["streamlit"], proxy=None) as socket:
        socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(socket.recv(120))
            if message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return elements
            elements.append(message.delta.new_element)


@pytest.mark.parametrize("source", ["from_wheel", pytest.param("from_git", marks=pytest.mark.slow)])
def test_an_install_does_the_main_job_outside_the_checkout(
    source, request, new_database, configure, provider, processes
):
    command = request.getfixturevalue(source) / "judgeforge"
    configure(DATABASE_URL=new_database(empty=True))

    def judgeforge(*arguments):
        return json.loads(subprocess.check_output([command, *arguments, "--json"]))

    Path("lab.yaml").write_text(LAB % provider.url)
    Path("items.csv").write_text("id,input,output\n" + "".join(f"{n},Question,Answer {n}\n" for n in range(8)))
    labels = "".join(f"{n},correct,person,human,{n < 4}\n" for n in range(8))
    Path("ratings.csv").write_text("item_id,metric,rater,rater_kind,value\n" + labels)
    provider.answer = lambda asked: asked.part("output") < "Answer 5"
    about = ("--dataset", "golden", "--metric", "correct")

    judgeforge("apply", "lab.yaml")
    assert judgeforge("import", "items.csv", "--dataset", "golden")["accepted"] == 8
    assert judgeforge("import-ratings", "ratings.csv", "--dataset", "golden")["accepted"] == 8
    assert judgeforge("run", *about, "--judge", "model")["ok"] == 8
    [rater] = judgeforge("agreement", *about)["raters"]
    assert (rater["accuracy"], rater["kappa"], rater["confusion"]) == (0.875, 0.75, [[3, 1], [0, 4]])

    server = processes.serve("--no-worker", command=[command])
    assert httpx2.get(f"{server.url}/runs", trust_env=False).status_code == 200
    elements = drawn(server.url, "runs")
    assert not any(element.HasField("exception") for element in elements), server.log.read_text()
    assert "88%" in str(elements)
