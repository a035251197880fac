"""The manual's commands run, its links lead somewhere, and its generated pages are not stale."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from docs import generate
from judgeforge_core.settings import Settings

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_readmes_script_gives_a_scorecard(cli, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    commands = re.findall(r"^judgeforge (.*)$", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    *_, agreement = (cli(*shlex.split(command)) for command in commands)
    assert [(rater["name"], rater["n"], rater["accuracy"]) for rater in agreement["raters"]] == [("words", 8, 0.75)]


def test_the_command_reference_is_what_make_docs_writes(tmp_path):
    options = ["--name", "judgeforge", "--title", "Commands", "--output", tmp_path / "commands.md"]
    subprocess.run([sys.executable, "-m", "typer", "judgeforge_core.cli.main", "utils", "docs", *options], check=True)
    assert (tmp_path / "commands.md").read_text() == (ROOT / "docs" / "reference" / "commands.md").read_text(), (
        "run make docs"
    )


def test_the_other_generated_pages_are_what_make_docs_writes():
    stale = [name for name, text in generate.pages().items() if (generate.FOLDER / name).read_text("utf-8") != text]
    assert stale == [], "run make docs"


def test_every_link_leads_to_a_file_and_a_heading():
    texts = {page: re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL) for page in PAGES}
    anchors = {
        page: {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", text)}
        for page, text in texts.items()
    }
    links = {(page, link) for page, text in texts.items() for link in re.findall(r"\]\((?!http)([^)]+)\)", text)}
    broken = []
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = (page.parent / path).resolve() if path else page
        if not target.exists() or (anchor and anchor not in anchors[target]):
            broken.append((page.name, link))
    assert links
    assert broken == []


def test_the_index_links_every_page():
    index = (ROOT / "docs" / "README.md").read_text(encoding="utf-8")
    pages = [page.relative_to(ROOT / "docs").as_posix() for page in (ROOT / "docs").rglob("*.md")]
    assert [page for page in pages if f"]({page})" not in index] == ["README.md"]


def test_every_setting_is_described():
    assert [name for name, field in Settings.model_fields.items() if not field.description] == []


def test_the_deployment_has_no_default_password_and_keeps_postgres_on_the_host():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    passwords = [v for s in services.values() for name, v in s["environment"].items() if "PASSWORD" in name]
    assert passwords and all(re.fullmatch(r"\$\{\w+:(\?.*|-)\}", each) for each in passwords)
    assert all(port.startswith("127.0.0.1:") for port in services["postgres"]["ports"])
    assert all("healthcheck" in service for service in services.values())


def test_no_two_objects_of_the_api_share_a_name():
    headings = re.findall(r"(?m)^### (.*)", (generate.FOLDER / "json.md").read_text("utf-8"))
    assert headings
    assert [name for name in headings if not name.replace("_", "").isalnum() or "__" in name] == []
