"""Everything that a run can be saved as. The window's Export menu and the command line's --out both list these."""

import io
import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from featurelens.base.progress import Progress
from featurelens.data.contents import Contents
from featurelens.presenting.charts.kinds import Chart
from featurelens.presenting.exportable import Animation, Exportable, Pictures, Refitted, Script, Sheet, Text, View
from featurelens.presenting.lookup import present
from featurelens.runs.applying import TrainedModel, train
from featurelens.runs.running import Run
from featurelens.writing.cover import REPORT_FORMATS, Cover
from featurelens.writing.figure_size import FIGURE_FORMATS, FigureSize
from featurelens.writing.files import make_folder, protect, replacing
from featurelens.writing.folders import Write, fill_folder
from featurelens.writing.model_file import SUFFIX, write_model
from featurelens.writing.repeating import command
from featurelens.writing.result_json import write_json
from featurelens.writing.script import loading_script, suits_scikit_learn, training_script
from featurelens.writing.spreadsheets import save_csv, write_for_excel

if TYPE_CHECKING:
    from featurelens.writing.report import Report

REPORT = "report.html"


@dataclass(frozen=True)
class Export:
    """`name` is the usual name of the file; one without a suffix is a folder. `section` groups the menu."""

    section: str
    title: str
    name: str
    write: Write


class Reporter:
    """Saves a report in the format that the file's name asks for. Its figures are drawn once for all formats."""

    def __init__(self, runs: Sequence[Run], cover: Cover) -> None:
        self._runs, self._cover = runs, cover
        self._report: Report | None = None

    def save(self, path: Path, progress: Progress) -> None:
        from featurelens.writing import report, report_html, report_pdf

        self._report = self._report or report.compose(self._runs, self._cover, progress.part(0, 0.8))
        if path.suffix.lower() == ".pdf":
            content = report_pdf.as_pdf(self._report, progress.part(0.8, 1))
        else:
            content = report_html.as_html(self._report).encode()
        progress.check()
        for run in self._runs:
            protect(path.resolve(), run.source.contents)
        _save(content, path, self._runs[0].source.contents)


def exports(run: Run, view: View | None = None, cover: Cover | None = None) -> list[Export]:
    """All but the figures."""
    reporter = Reporter([run], cover or Cover())

    def export(item: Exportable) -> Export:
        return Export(item.section, item.title, item.name, partial(_WRITERS[type(item)], run, item))

    return [
        *map(export, present(run).exportables(view or View())),
        Export("repeat", "Result and settings (JSON)", "result.json", partial(_save_json, run)),
        export(Text("repeat", "Command that repeats it (text)", "command.txt", lambda: command(run) + "\n")),
        *(Export("report", f"Report ({form.upper()})", f"report.{form}", reporter.save) for form in REPORT_FORMATS),
    ]


def save_all(run: Run, folder: Path, progress: Progress, overwrite: bool = False, cover: Cover | None = None) -> None:
    fill_folder(partial(write_all, run, View(), (), cover or Cover()), run.source.contents, folder, progress, overwrite)


def write_all(run: Run, view: View, shown: Sequence[Chart], cover: Cover, folder: Path, progress: Progress) -> None:
    """Every export, and every figure in every format, into an empty folder. Charts `shown` in a view replace those."""
    contents, presentation = run.source.contents, present(run, progress)
    writes = {export.name: export.write for export in exports(run, view, cover)}
    for chart in (*presentation.charts(), *shown):
        writes[f"{chart.name}.png"] = partial(save_in_every_format, presentation.captioned(chart), contents)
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


def save_in_every_format(chart: Chart, contents: Contents, path: Path, progress: Progress) -> None:
    """Under this name, with each format's suffix."""
    from featurelens.writing.drawing import render_each

    progress.check()
    for form, figure in render_each(chart, FIGURE_FORMATS).items():
        _save(figure, path.with_suffix(f".{form}"), contents)


def _save_animation(run: Run, animation: Animation, path: Path, progress: Progress) -> None:
    from featurelens.writing.animation import write_animation

    with replacing(path, run.source.contents) as file:
        write_animation(run, animation.view, file, animation.form, progress)
        progress.check()


def _save_json(run: Run, path: Path, progress: Progress) -> None:
    with replacing(path, run.source.contents) as file:
        write_json(run, file, progress)


def _save_sheet(run: Run, sheet: Sheet, path: Path, progress: Progress) -> None:
    save_csv(sheet.frame(), path, run.source.contents, progress)


def _save_refitted(run: Run, sheet: Refitted, path: Path, progress: Progress) -> None:
    save_csv(sheet.frame(progress.silent()), path, run.source.contents, progress)


def _save_text(run: Run, text: Text, path: Path, progress: Progress) -> None:
    _save(text.words().encode(), path, run.source.contents)


def _save_script(run: Run, item: Script, path: Path, progress: Progress) -> None:
    trained, needed, contents = train(run, progress), io.BytesIO(), run.source.contents
    assert isinstance(trained, TrainedModel)
    if suits_scikit_learn(run):
        frame = item.frame()
        write_for_excel(frame, needed, progress)
        beside = _save_beside(needed.getvalue(), path, "data", ".csv", contents)
        text = training_script(run, trained, beside.name, list(frame.columns))
    else:
        write_model(trained, needed, progress)
        text = loading_script(run, trained, _save_beside(needed.getvalue(), path, "trained", SUFFIX, contents).name)
    _save(text.encode(), path, contents)


def _save_beside(content: bytes, script: Path, what: str, suffix: str, contents: Contents) -> Path:
    """The user named only the script, so what it needs never takes the place of another file."""
    numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    places = (script.with_name(f"{script.stem}-{what}{number}{suffix}") for number in numbers)
    beside = next(place for place in places if not os.path.lexists(place) or _holds(place, content))
    if not beside.exists():
        _save(content, beside, contents)
    return beside


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def _save_pictures(run: Run, pictures: Pictures, folder: Path, progress: Progress) -> None:
    make_folder(folder, run.source.contents)
    images = pictures.images()
    for done, (name, image) in enumerate(images.items()):
        progress.report(done / len(images), f"Writing {name}")
        with replacing(folder / name, run.source.contents) as file:
            Image.fromarray(image).save(file, "png")


def _save(content: bytes, path: Path, contents: Contents) -> None:
    with replacing(path, contents) as file:
        file.write(content)


_WRITERS: dict[type[Exportable], Callable[..., None]] = {
    Sheet: _save_sheet,
    Refitted: _save_refitted,
    Text: _save_text,
    Script: _save_script,
    Pictures: _save_pictures,
    Animation: _save_animation,
}
