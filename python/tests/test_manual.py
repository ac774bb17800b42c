"""The manual's examples and the notebook run."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest
from support import ROOT


@pytest.mark.filterwarnings("ignore::edgeplace.EdgeplaceWarning")
@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/learning.md", "docs/guide/training.md"]
)
def test_a_pages_examples_run_in_order_and_print_what_it_quotes(page, capsys):
    text = (ROOT / page).read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```(?:\s*```text\n(.*?)```)?", text, re.DOTALL)
    names = {}
    for block, quoted in blocks:
        exec(block, names)  # noqa: S102
        assert quoted in capsys.readouterr().out
    assert names["results"].failure is None


def test_the_notebook_shows_its_results_and_figures():
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", 4)
    nbclient.NotebookClient(notebook, timeout=300).execute()
    outputs = [own for cell in notebook.cells for own in cell.get("outputs", [])]
    shown = [own["data"] for own in outputs if "data" in own]
    assert any("wins" in own.get("text/html", "") for own in shown)
    assert sum("image/svg+xml" in own for own in shown) >= 2
    assert Path("latency.pdf").is_file()
