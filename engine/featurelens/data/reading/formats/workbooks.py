"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from featurelens.base.errors import InputError
from featurelens.base.progress import Progress
from featurelens.base.words import listing
from featurelens.data.contents import Format
from featurelens.data.reading import limits
from featurelens.data.reading.layout.body import read_body
from featurelens.data.reading.layout.header import find_layout, take_head
from featurelens.data.reading.layout.rows import Row
from featurelens.data.reading.names import option, quoted
from featurelens.data.reading.table import Table
from featurelens.data.reading.values.numbers import looks_like_number

Merge = tuple[tuple[int, int], tuple[int, int]]  # the row and column of its first and last cell

_PLENTY = 300  # numbers; a sheet with so many is data, whatever follows it
_POINTED = re.compile(r"-?\d+\.\d+")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_EXTENT = re.compile(rb'<dimension ref="[A-Z]+[0-9]+:([A-Z]+)([0-9]+)"')


def sheet_names(path: Path) -> list[str]:
    """The visible sheets first."""
    with _open(path) as workbook:
        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return [sheet.name for sheet in sorted(sheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)]


def read_workbook(path: Path, format: Format, progress: Progress) -> Table:
    names = sheet_names(path)
    if not names or (format.sheet and format.sheet not in names):
        raise InputError(f"There is no sheet {format.sheet or ''!r}; the workbook has {listing(names, 20) or 'none'}.")
    progress.report(0, "Reading the workbook")
    with _open(path) as workbook:
        sheet, merges = _load(workbook, format.sheet) if format.sheet else _first_with_data(workbook, names, progress)
    limits.check_table(sheet.height - 1, sheet.width)
    pointed: list[str] = []
    layout = find_layout(take_head(_rows(sheet, merges, format, [], progress.part(0, 0)), format), format)
    table = read_body(_rows(sheet, merges, format, pointed, progress), layout, format)
    table.found["sheet"] = sheet.name
    if pointed and not format.decimal and all(map(_THOUSANDS.fullmatch, pointed)):
        table.questions.append(
            f"The point in cells of text such as {quoted(pointed[0])} was read as the decimal mark; "
            f"if that is over a thousand, set {option('decimal')} to comma."
        )
    if len(names) > 1 and not format.sheet:
        others = listing([repr(name) for name in names if name != sheet.name])
        table.changes.insert(0, f"Read the sheet {sheet.name!r}; the workbook also has {others}.")
    return table


def _first_with_data(
    workbook: CalamineWorkbook, names: list[str], progress: Progress
) -> tuple[CalamineSheet, list[Merge]]:
    """Covers, notes and lists of the variables hold less than a tenth of what the data's sheet does."""
    hidden = {sheet.name for sheet in workbook.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}
    loaded, amounts = [], []
    for name in [name for name in names if name not in hidden] or names:
        progress.check()
        loaded.append(_load(workbook, name))
        amounts.append(_amount_of_data(loaded[-1][0]))
        if amounts[-1] >= _PLENTY:
            break
    enough = min(max(amounts), _PLENTY) / 10
    return next(sheet for sheet, amount in zip(loaded, amounts, strict=True) if amount >= enough)


def _amount_of_data(sheet: CalamineSheet) -> float:
    """A number counts as much as ten cells of text."""
    if min(sheet.height, sheet.width) < 2:
        return 0
    cells = islice(chain.from_iterable(sheet.iter_rows()), 100 * _PLENTY)
    return sum(1 if looks_like_number(str(cell)) else 0.1 for cell in cells if cell != "")


def _open(path: Path) -> CalamineWorkbook:
    if zipfile.is_zipfile(path):
        _check_size(path)
    with path.open("rb") as stream:  # given a path, calamine would go by the extension
        return CalamineWorkbook.from_filelike(stream)


def _load(workbook: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Merge]]:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in OpenDocument
        return workbook.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _check_size(path: Path) -> None:
    """Calamine holds a sheet's whole rectangle, however few cells are filled."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check_file(size)
        limits.check_memory(2 * size)
        for name in archive.namelist():
            with archive.open(name) as member:
                if extent := _EXTENT.search(member.read(4096)):
                    columns = sum((letter - 64) * 26**place for place, letter in enumerate(extent[1][::-1]))
                    limits.check_memory(32 * columns * int(extent[2]), "delete the sheet's unused rows and columns")


def _rows(
    sheet: CalamineSheet, merges: list[Merge], format: Format, pointed: list[str], progress: Progress
) -> Iterator[Row]:
    """A cell that is merged down several rows gives its value to each. `pointed` collects text such as 1.5."""
    if not sheet.end:
        return
    waiting = sorted(merges, reverse=True)
    ends: dict[int, int] = {}  # by column, the last row of its latest merged cell
    above: list[str] = []
    for number, values in enumerate(sheet.iter_rows()):
        progress.report(number / (sheet.end[0] + 1), "Reading the workbook")
        cells = [_text(value, format) for value in values]
        if len(pointed) < 1000:
            pointed += [value for value in values if isinstance(value, str) and _POINTED.fullmatch(value)]
        while waiting and waiting[-1][0][0] < number:
            (_, column), (last, _) = waiting.pop()
            ends[column - sheet.end[1] - 1] = last  # from the right, as rows may lack the empty columns on the left
        for column, last in ends.items():
            if number <= last and -min(len(cells), len(above)) <= column < 0:
                cells[column] = above[column]
        yield Row(number + 1, above := cells)


def _text(cell: Any, format: Format) -> str:
    if not isinstance(cell, float):
        return str(cell)
    digits = repr(cell).removesuffix(".0")
    return digits.replace(".", ",") if format.decimal == "comma" else digits
