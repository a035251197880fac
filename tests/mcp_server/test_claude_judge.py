"""PATH holds only a stand-in, so a real `claude` can never run here."""

import sys

import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.services.setup import definitions
from tests import build
from tests.services.data.test_masking import leaks, masked, planted

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script with a shebang")

STAND_IN = """
import json, re, sys
if "--version" in sys.argv:
    sys.exit(print("2.1.101 (Claude Code)"))
system = open(sys.argv[sys.argv.index("--system-prompt-file") + 1]).read()
names = re.findall(r"^Metric: (.+)$", system, re.MULTILINE)
verdict = {"explanation": sys.argv[-1], "value": 8 if len(names) > 1 else "Answer 1" in sys.stdin.read()}
print(json.dumps({"result": json.dumps(dict.fromkeys(names, verdict) if len(names) > 1 else verdict)}))
"""


@pytest.fixture
def claude(database, configure, tmp_path):
    program = tmp_path / "bin" / "claude"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable} -S\n{STAND_IN}")
    program.chmod(0o700)
    configure(PATH=program.parent)
    definitions.save(Judge(name="claude", provider="claude-cli", model="sonnet"))
    return program


def test_it_judges_a_run(claude, cli):
    build.metric()
    build.items(3)
    assert cli("run", "--dataset", "golden", "--metric", "correct", "--judge", "claude")["ok"] == 3
    scores = {score["item_id"]: (score["value"], score["explanation"]) for score in build.scores()}
    assert scores == {"i0": (False, "sonnet"), "i1": (True, "sonnet"), "i2": (False, "sonnet")}


def test_it_judges_over_mcp_with_no_key(claude, tools, configure, provider):
    configure(JUDGE_MODEL=None, JUDGE_API_BASE=None)
    result = tools("judge_run_golden_set", model="claude", limit=3)
    assert (result["model"], [each["total"] for each in result["details"]]) == ("sonnet", [8, 9.1, 8])


def test_judge_model_can_name_it(claude, tools, configure, provider):
    configure(JUDGE_MODEL="claude", JUDGE_API_BASE=provider.url)
    assert tools("judge_score_text", original="She go.", revised="She goes.")["total"] == 9.25
    configure(JUDGE_MODEL="lab:claude")
    assert tools("judge_score_text", original="She go.", revised="She goes.")["total"] == 8


def test_it_gets_no_personal_data_of_a_masked_dataset(claude, tmp_path):
    got = tmp_path / "got.txt"
    keep = f"import sys; open({str(got)!r}, 'a').write('' if '--version' in sys.argv else sys.stdin.read())"
    claude.write_text(f"#!{sys.executable} -S\n{keep}\n{STAND_IN}")
    build.metric(sees_all=True)
    masked()
    build.send(planted())
    build.run("live", ["claude"])
    assert "EMAIL_1>" in got.read_text() and not leaks(got.read_text())


def test_a_missing_program_is_explained(claude, tools):
    claude.unlink()
    assert "PATH" in tools("judge_run_golden_set", model="claude", limit=1)["error"]
