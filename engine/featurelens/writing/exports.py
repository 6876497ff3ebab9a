"""Everything that a run can be saved as. The window's Export menu and the command line's --out both list these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PIL import Image

from featurelens.base.progress import Progress
from featurelens.data.contents import Contents
from featurelens.presenting.charts.kinds import Chart
from featurelens.presenting.exportable import Animation, Exportable, Pictures, Script, Sheet, Text, View
from featurelens.presenting.lookup import present
from featurelens.runs.running import Run
from featurelens.writing.document import write_document
from featurelens.writing.figure_size import FIGURE_FORMATS, FigureSize
from featurelens.writing.files import make_folder, protect, replacing
from featurelens.writing.repeating import command, script
from featurelens.writing.spreadsheets import save_csv

Write = Callable[[Path, Progress], None]

REPORT = "report.html"


@dataclass(frozen=True)
class Export:
    """`name` is the usual name of the file; one without a suffix is a folder. `section` groups the menu."""

    section: str
    title: str
    name: str
    write: Write


def exports(run: Run, view: View | None = None) -> list[Export]:
    """All but the figures."""

    def export(item: Exportable) -> Export:
        return Export(item.section, item.title, item.name, partial(_WRITERS[type(item)], run, item))

    return [
        *map(export, present(run).exportables(view or View())),
        Export("repeat", "Result and settings (JSON)", "result.json", partial(_save_document, run)),
        export(Text("repeat", "Command that repeats it (text)", "command.txt", lambda: command(run) + "\n")),
        Export("repeat", "Report (HTML)", REPORT, partial(save_report, [run])),
    ]


def save_all(run: Run, folder: Path, progress: Progress, view: View | None = None, shown: Sequence[Chart] = ()) -> None:
    """Every export, and every figure in every format, under its usual name. Charts `shown` in a view replace those."""
    contents, presentation = run.source.contents, present(run)
    writes = {export.name: export.write for export in exports(run, view)}
    for chart in (*presentation.charts(), *shown):
        for form in FIGURE_FORMATS:
            writes[f"{chart.name}.{form}"] = partial(save_figure, presentation.captioned(chart), form, None, contents)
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


def _save_animation(run: Run, animation: Animation, path: Path, progress: Progress) -> None:
    from featurelens.writing.animation import write_animation

    with replacing(path, run.source.contents) as file:
        write_animation(run, animation.view, file, animation.form, progress)
        progress.check()


def _save_document(run: Run, path: Path, progress: Progress) -> None:
    with replacing(path, run.source.contents) as file:
        write_document(run, file, progress)


def _save_sheet(run: Run, sheet: Sheet, path: Path, progress: Progress) -> None:
    save_csv(sheet.frame(), path, run.source.contents, progress)


def _save_text(run: Run, text: Text, path: Path, progress: Progress) -> None:
    _save(text.words().encode(), path, run.source.contents)


def _save_script(run: Run, item: Script, path: Path, progress: Progress) -> None:
    frame, beside = item.frame(), path.with_name(f"{path.stem}-data.csv")
    save_csv(frame, beside, run.source.contents, progress)
    _save(script(run, beside.name, list(frame.columns)).encode(), path, run.source.contents)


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
    Text: _save_text,
    Script: _save_script,
    Pictures: _save_pictures,
    Animation: _save_animation,
}
