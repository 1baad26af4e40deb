import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import rekeysim

NOTEBOOKS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
SMALL = "REPEAT, SECONDS, PRECISION = 2, 8, 0.5"

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def pictures(notebook):
    return [sum("image/png" in out.get("data", {}) for out in cell.outputs) for cell in code_cells(notebook)]


@pytest.mark.slow
@each_notebook
def test_a_notebook_runs_in_an_empty_folder_and_draws_its_figures(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    committed = pictures(notebook)
    [parameters] = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    parameters.source = SMALL
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert pictures(notebook) == committed
    assert sum(committed) > 0


@each_notebook
def test_a_notebook_reads_without_running_and_uses_only_public_names(path):
    notebook = nbformat.read(path, as_version=4)
    cells = code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert re.findall(r"^## (.*)", prose, re.M) == ["Goal", "Model", "Result", "Try it"]
    assert all((path.parent / link).is_file() for link in re.findall(r"\]\((.*?)\)", prose))

    for output in (output for cell in cells for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr"
        text = output.get("text") or output.data["text/plain"]
        assert not re.search(r"(?<![\w.])/\w+/", text), "an absolute path"
    sources = "\n".join(cell.source for cell in notebook.cells)
    assert set(re.findall(r"\brekeysim\.(\w+)\(", sources)) <= set(rekeysim.__all__)
    assert not re.search(r"from rekeysim|rekeysim\._", sources)
