"""The project installed as users get it. Its dependencies are borrowed from the environment of the tests."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]


def install(source, folder):
    """Gives the folder of the new environment's programs."""
    venv.create(folder, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    programs, packages = Path(paths["scripts"]), Path(paths["purelib"])
    subprocess.run([*UV, "pip", "install", "--no-deps", "--python", folder, source], check=True, cwd=folder)
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = "import judgeforge_core; print(judgeforge_core.__file__)"
    imported = subprocess.check_output([programs / "python", "-c", where], cwd=folder, text=True)
    assert Path(imported.strip()).resolve().is_relative_to(packages.resolve())
    return programs


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def from_wheel(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("from-wheel"))


@pytest.fixture(scope="session")
def from_git(tmp_path_factory):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this checkout is not a git repository, so there is no git URL to install from")
    return install(f"git+{CHECKOUT.as_uri()}", tmp_path_factory.mktemp("from-git"))
