"""The manual's commands run, its links lead somewhere, and its generated page is not stale."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from judgeforge_core.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_readmes_script_gives_a_scorecard(cli, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    commands = re.findall(r"^judgeforge (.*)$", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    *_, agreement = (cli(*shlex.split(command)) for command in commands)
    assert [(rater["name"], rater["n"], rater["accuracy"]) for rater in agreement["raters"]] == [("words", 8, 0.75)]


def test_the_command_reference_is_what_make_docs_writes(tmp_path):
    options = ["--name", "judgeforge", "--title", "Commands", "--output", tmp_path / "commands.md"]
    subprocess.run([sys.executable, "-m", "typer", "judgeforge_core.cli.main", "utils", "docs", *options], check=True)
    assert (tmp_path / "commands.md").read_text() == (ROOT / "docs" / "commands.md").read_text(), "run make docs"


def test_every_link_between_pages_leads_to_a_file():
    links = [(page, to) for page in PAGES for to in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))]
    assert links
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []


def test_every_setting_is_described():
    described = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in described] == []


def test_the_deployment_has_no_default_password_and_keeps_postgres_on_the_host():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    passwords = [v for s in services.values() for name, v in s["environment"].items() if "PASSWORD" in name]
    assert passwords and all(re.fullmatch(r"\$\{\w+:(\?.*|-)\}", each) for each in passwords)
    assert all(port.startswith("127.0.0.1:") for port in services["postgres"]["ports"])
    assert all("healthcheck" in service for service in services.values())
