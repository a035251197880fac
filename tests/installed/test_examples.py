"""The README's test, the example test and the notebook, with the wheel in place of the checkout."""

import re
import shutil
import subprocess
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tests.installed.conftest import CHECKOUT

FROM_THE_WHEEL = """
import pathlib, sys, judgeforge
package = pathlib.Path(judgeforge.__file__).resolve().parent
assert package.is_relative_to(pathlib.Path(sys.prefix).resolve()) and (package / "py.typed").exists()
"""


def test_the_readmes_test_and_the_example_pass_and_a_worse_bot_fails(from_wheel, database, configure):
    shutil.copytree(CHECKOUT / "examples", "examples")
    readme = re.search(r"```python\n(import judgeforge\n.*?)```", (CHECKOUT / "README.md").read_text("utf-8"), re.S)[1]
    assert len(readme.splitlines()) <= 10
    Path("test_shop.py").write_text(readme)
    Path("test_worse.py").write_text(readme.replace("You have 30 days.", "Never."))
    Path("conftest.py").write_text(FROM_THE_WHEEL)

    configure(PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)
    command = [from_wheel / "python", "-m", "pytest", "-q"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    assert "1 failed, 3 passed" in output and "FAILED test_worse.py" in output, output
    assert re.search(r"^E .*Can I return it\?", output, re.MULTILINE), output
    assert "results.py" not in output


def test_the_notebook_runs_in_a_kernel(from_wheel, database, configure, tmp_path):
    shutil.copytree(CHECKOUT / "examples", "examples")
    configure(JUPYTER_PATH=tmp_path / "share/jupyter", JUPYTER_RUNTIME_DIR=tmp_path, IPYTHONDIR=tmp_path / "ipython")
    install = [from_wheel / "python", "-m", "ipykernel", "install", "--name", "wheel", "--prefix", tmp_path]
    subprocess.run(install, check=True, capture_output=True)
    notebook = nbformat.read("examples/compare_versions.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell(FROM_THE_WHEEL))

    NotebookClient(notebook, kernel_name="wheel", timeout=200).execute(cwd="examples")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    tables = [output.data["text/html"] for output in outputs if "text/html" in output.get("data", {})]
    assert len(tables) == 5 and "no answer: TimeoutError" in tables[3]
    assert "Which day is the shop closed?" in "".join(output.get("text", "") for output in outputs)
