"""Generated tables and image folders on the disk, and runs on them."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from featurelens.base.progress import Progress
from featurelens.presenting.lookup import present
from featurelens.runs import running
from featurelens.writing.result_json import write_json

AWKWARD = ["=1+1", "<b>x</b>", "$a_b$", "../x", 'a, "b"']


def customers(rows=90, seed=0):
    """An id, two useful numbers (one with gaps), a useful text column, noise, and two classes."""
    random = np.random.default_rng(seed)
    spend, calls, noise = random.normal(size=(3, rows)).round(3)
    plan = random.choice(["basic", "gold", "trial"], rows)
    score = 2 * spend - calls + 1.5 * (plan == "trial") + random.normal(size=rows) / 2
    calls[::11] = np.nan
    ids = [f"C{row:04}" for row in range(rows)]
    target = np.where(score > 0.5, "left", "stayed")
    return pd.DataFrame({"id": ids, "spend": spend, "calls": calls, "plan": plan, "noise": noise, "churn": target})


def patients():
    """Three visits each of thirty patients, who keep their class and much of their values."""
    frame = customers(30).drop(columns=["id", "plan"]).loc[np.arange(90) // 3].reset_index(drop=True)
    frame[["spend", "calls", "noise"]] += np.random.default_rng(0).normal(size=(90, 3)).round(3) / 10
    frame.insert(0, "patient", [f"P{row // 3:02}" for row in range(90)])
    return frame


def awkward():
    """The same, with names and cells that other programs would run or typeset."""
    frame = customers()
    frame["plan"] = frame["plan"].replace({"gold": "=SUM(A1)", "trial": "@home"})
    frame["churn"] = frame["churn"].replace({"left": "_<i>left</i>"})
    return frame.rename(columns=dict(zip(frame.columns, ["id", *AWKWARD], strict=True)))


def saved(frame, folder, name="table.csv"):
    frame.to_csv(folder / name, index=False)
    return folder / name


def image_folder(folder, classes=3, each=8, side=12, color=False):
    """Each class is a bright stripe in its own place."""
    random = np.random.default_rng(0)
    for label in range(classes):
        (folder / f"s{label + 1}").mkdir(parents=True)
        for number in range(each):
            pixels = random.integers(0, 90, (side, side - 2, *[3] * color), dtype=np.uint8)
            pixels[3 * label : 3 * label + 3] += 150
            Image.fromarray(pixels).save(folder / f"s{label + 1}" / f"{number}.png")
    return folder


def verified(method, source):
    run = running.execute(method, source, Progress())
    return running.verify(run, Progress()) if run.awaits_verification else run


def document(run):
    """What `--json` prints, read back."""
    write_json(run, file := io.BytesIO(), Progress())
    return json.loads(file.getvalue(), parse_constant=pytest.fail)


def headline(run):
    return present(run).headline()


def summary(run):
    return present(run).summary()


def table(run):
    return present(run).table()


def standard_charts(run):
    return present(run).charts()
