"""Copied commands reach the program word for word."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from featurelens.writing import shells

WORDS = [
    r"C:\R&D\a.csv",
    "--target=Weight(kg)",
    "a,b",
    "$x `y`",
    "%OS% 5%",
    '--keep="a, b",c',
    "C:\\my data\\",
    "it's",
    "a|b^c",
]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


@pytest.mark.parametrize(
    ("word", "cmd", "powershell"),
    [
        (r"C:\data\a.csv", r"C:\data\a.csv", r"C:\data\a.csv"),
        (r"C:\R&D", r'"C:\R&D"', r'"C:\R&D"'),
        ("--target=Weight(kg)", '"--target=Weight(kg)"', '"--target=Weight(kg)"'),
        ("a,b", '"a,b"', '"a,b"'),
        ("Fat%", '"Fat%"', '"Fat%"'),
        ("%OS%", '%"OS"%', '"%OS%"'),
        ("$x", '"$x"', '"`$x"'),
        ('a"b', '"a""b"', '"a`"b"'),
        ("C:\\a b\\", '"C:\\a b\\\\"', '"C:\\a b\\"'),
    ],
)
def test_words_are_quoted_for_each_of_windows_shells(word, cmd, powershell):
    assert (shells.for_cmd([word]), shells.for_powershell([word])) == (cmd, powershell)


def test_a_shell_is_named_only_where_it_matters(monkeypatch):
    monkeypatch.setattr(shells, "SHELLS", shells.WINDOWS_SHELLS)
    assert shells.pasteable(["run", "a b"]) == 'run "a b"'
    assert shells.pasteable(["$x"]) == 'in PowerShell: "`$x"\nin Command Prompt: "$x"'


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
def test_powershell_passes_every_word_on():
    line = "& " + shells.for_powershell([sys.executable, "-c", ECHO, *WORDS])
    done = subprocess.run(["pwsh", "-NoProfile", "-Command", line], capture_output=True, check=True)
    assert json.loads(done.stdout) == WORDS


def test_the_systems_own_shell_passes_every_word_on():
    spell = shells.SHELLS["Command Prompt" if os.name == "nt" else "sh"]
    done = subprocess.run(spell([sys.executable, "-c", ECHO, *WORDS]), shell=True, capture_output=True, check=True)
    assert json.loads(done.stdout) == WORDS
