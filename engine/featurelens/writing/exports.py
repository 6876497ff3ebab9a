"""Everything that a run can be saved as. The window's Export menu and the command line's --out both list these."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from featurelens.base.progress import Progress
from featurelens.data.contents import Contents
from featurelens.methods.reductions.shared.maps import Embedding, Projection
from featurelens.presenting.charts import projection
from featurelens.presenting.charts.coloring import Coloring, by_column
from featurelens.presenting.charts.kinds import Chart
from featurelens.presenting.charts.maps import Look
from featurelens.presenting.charts.standard import captioned, standard_charts
from featurelens.presenting.summaries import table, tables
from featurelens.runs.records import Comparison
from featurelens.runs.running import Run
from featurelens.scoring.selections import Ranking, Selection
from featurelens.writing import spreadsheets
from featurelens.writing.document import write_document
from featurelens.writing.figure_size import FIGURE_FORMATS, FigureSize
from featurelens.writing.files import make_folder, protect, replacing
from featurelens.writing.repeating import command, script

Write = Callable[[Path, Progress], None]

REPORT = "report.html"


@dataclass(frozen=True)
class Export:
    """`name` is the usual name of the file; one without a suffix is a folder. `section` groups the menu."""

    section: str
    title: str
    name: str
    write: Write


def exports(run: Run, coloring: Coloring | None = None, look: Look | None = None) -> list[Export]:
    """All but the figures. A map's `coloring` and `look` are those of its view."""
    result, source, look = run.result, run.source, look or Look()

    def csv(section: str, title: str, name: str, frame: Callable[[], pd.DataFrame]) -> Export:
        def write(path: Path, progress: Progress) -> None:
            spreadsheets.save_csv(frame(), path, source.contents, progress)

        return Export(section, f"{title} (CSV)", f"{name}.csv", write)

    def text(section: str, title: str, name: str, words: Callable[[], str]) -> Export:
        return Export(section, title, name, lambda path, _: _save(words().encode(), path, source.contents))

    found = []
    if isinstance(result, Selection):
        names, chosen = run.selected_names, run.selection.selected
        whole = "ranking" if isinstance(result, Ranking) else "path"
        found += [
            text("list", "Feature list (text)", "features.txt", lambda: "".join(f"{name}\n" for name in names)),
            csv("list", "Feature list", "features", lambda: pd.DataFrame({"feature": pd.Series(names, dtype="str")})),
            text("list", "Feature list (JSON)", "features.json", lambda: _json(names)),
            csv("data", f"Full {whole} with scores", whole, lambda: table(run)),
            csv(
                "data",
                "Data with the chosen features",
                "selected-data",
                lambda: spreadsheets.selected_data(source, chosen),
            ),
        ]
        if run.nested:
            found.append(csv("data", "Stability and substitutes", "stability", lambda: tables.stability_table(run)))
        if chosen:
            found.append(Export("repeat", "scikit-learn script", "model.py", partial(_save_script, run)))
    elif isinstance(result, Comparison):
        found += [
            csv("data", "Score against k", "curves", lambda: table(run)),
            csv("data", "Methods", "methods", lambda: tables.contenders(result)),
            csv("data", "Ranks and consensus", "ranks", lambda: tables.rank_table(run)),
        ]
    else:
        found.append(csv("data", "Coordinates", "coordinates", lambda: table(run)))
        if (mask := look.selected) is not None:
            found.append(
                csv("data", "Selected rows", "selected-rows", lambda: spreadsheets.selected_rows(source, mask))
            )
    if isinstance(result, Projection):
        found.append(csv("data", "Loadings", "loadings", lambda: tables.loadings(result)))
        found.append(csv("data", "Spectrum", "spectrum", lambda: tables.spectrum(result)))
        if projection.has_images(run):
            found.append(Export("data", "Eigenfaces as image files", "eigenfaces", partial(_save_eigenfaces, run)))
    if isinstance(result, Embedding) and result.history:
        for title, form in (("GIF", "gif"), ("WebP", "webp")):
            write = partial(_save_animation, run, coloring, look, form)
            found.append(Export("animation", f"Animation ({title})", f"animation.{form}", write))
    return [
        *found,
        Export("repeat", "Result and settings (JSON)", "result.json", partial(_save_document, run)),
        text("repeat", "Command that repeats it (text)", "command.txt", lambda: command(run) + "\n"),
        Export("repeat", "Report (HTML)", REPORT, partial(save_report, [run])),
    ]


def save_all(
    run: Run,
    folder: Path,
    progress: Progress,
    coloring: Coloring | None = None,
    look: Look | None = None,
    shown: Sequence[Chart] = (),
) -> None:
    """Every export, and every figure in every format, under its usual name. Charts `shown` in a view replace those."""
    contents = run.source.contents
    writes = {export.name: export.write for export in exports(run, coloring, look)}
    for chart in (*standard_charts(run), *shown):
        for form in FIGURE_FORMATS:
            writes[f"{chart.name}.{form}"] = partial(save_figure, captioned(chart, run), form, None, contents)
    make_folder(folder, contents)
    for name in writes:
        protect((folder / name).resolve(), contents)
    for done, (name, write) in enumerate(writes.items()):
        part = progress.part(done / len(writes), (done + 1) / len(writes), f"Writing {name}")
        part.report(0, "")
        write(folder / name, part)


# matplotlib takes half a second to import, so whatever draws is imported only when it is needed.


def figure_bytes(chart: Chart, form: str, size: FigureSize | None = None) -> bytes:
    from featurelens.writing.drawing import render

    return render(chart, form, size)


def save_figure(
    chart: Chart, form: str, size: FigureSize | None, contents: Contents, path: Path, progress: Progress
) -> None:
    progress.report(0, "Drawing the figure")
    figure = figure_bytes(chart, form, size)
    progress.check()
    _save(figure, path, contents)


def save_report(runs: Sequence[Run], path: Path, progress: Progress) -> None:
    from featurelens.writing.report import report

    _save(report(runs, progress).encode(), path, runs[0].source.contents)


def _save_animation(run: Run, coloring: Coloring | None, look: Look, form: str, path: Path, progress: Progress) -> None:
    from featurelens.writing.animation import write_animation

    with replacing(path, run.source.contents) as file:
        write_animation(run, coloring or by_column(run.source, run.data.target), look, file, form, progress)
        progress.check()


def _save_document(run: Run, path: Path, progress: Progress) -> None:
    with replacing(path, run.source.contents) as file:
        write_document(run, file, progress)


def _save_script(run: Run, path: Path, progress: Progress) -> None:
    frame, beside = (
        spreadsheets.selected_data(run.source, run.selection.selected),
        path.with_name(f"{path.stem}-data.csv"),
    )
    spreadsheets.save_csv(frame, beside, run.source.contents, progress)
    _save(script(run, beside.name, list(frame.columns)).encode(), path, run.source.contents)


def _save_eigenfaces(run: Run, folder: Path, progress: Progress) -> None:
    make_folder(folder, run.source.contents)
    images = projection.eigenimages(run).images
    for position, image in enumerate(images):
        progress.report(position / len(images), "Writing eigenfaces")
        with replacing(
            folder / (f"eigenface-{position:02}.png" if position else "mean.png"), run.source.contents
        ) as file:
            Image.fromarray(image).save(file, "png")


def _save(content: bytes, path: Path, contents: Contents) -> None:
    with replacing(path, contents) as file:
        file.write(content)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=1) + "\n"
