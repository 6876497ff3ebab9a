import re
import shlex
import sys
from pathlib import Path

import pytest
from sklearn.model_selection import permutation_test_score

from docs.make_reference import PAGE, reference
from featurelens import cli
from featurelens.methods import catalog, filters
from featurelens_gui.display import DEBIAN_PACKAGES
from tests.systems import UNDER_WINE, tick_as_windows_does

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = [line for page in PAGES for line in re.findall(r"^featurelens (.+)$", page.read_text("utf-8"), re.MULTILINE)]


def test_the_method_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "run: python -m docs.make_reference"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_runs_as_written(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("expression.tsv").write_text("gene\ts1\ts2\ts3\nTP53\t1.5\t2.5\t0.5\nBRCA1\t0.1\t0.7\t0.3\n")
    Path("samples.csv").write_text("sample,label\ns2,tumour\ns1,normal\ns3,normal\n")
    assert cli.main(shlex.split(command)) == 0 and capsys.readouterr().out


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_readme_installs_the_libraries_that_the_error_message_names():
    assert DEBIAN_PACKAGES in PAGES[0].read_text("utf-8")


def test_the_example_method_is_one_file(tmp_path, monkeypatch, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.DOTALL)
    (tmp_path / "explained.py").write_text(example)
    monkeypatch.setattr(filters, "__path__", [*filters.__path__, str(tmp_path)])
    monkeypatch.setattr(catalog, "_modules", catalog._modules.__wrapped__)
    assert cli.main(["run", "explained", "sample:wine", "--set", "least=0.3"]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines()[1].startswith("1,flavanoids") and "on unseen rows" in err
    del sys.modules["featurelens.methods.filters.explained"]


def test_the_python_pages_examples_run_and_a_cluster_gives_the_same_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if UNDER_WINE:
        tick_as_windows_does(tmp_path, monkeypatch)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.DOTALL):
        exec(example, names)
    here = permutation_test_score(names["selector"], names["X"], names["y"], cv=3, n_permutations=19)
    assert (names["score"], names["by_chance"].tolist(), names["p_value"]) == (here[0], here[1].tolist(), 0.05)
    assert names["score"] > 0.8 > 0.6 > names["by_chance"].max()
