"""Parquet files and Excel workbooks."""

import io
import logging
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from elek.core.errors import InputError
from elek.producers.files.rows import Row, TextColumn, find_header

Tell = Callable[[float], None]
"""Hears which share of the file has been read."""

log = logging.getLogger(__name__)


def read_parquet(file: io.BufferedReader, text: TextColumn, tell: Tell) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    number = 0
    try:
        table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        text.find(table.schema_arrow.names)
        for batch in table.iter_batches(4096, use_threads=False):
            tell(number / table.metadata.num_rows)
            for cells in batch.to_pylist():
                number += 1
                yield Row(f"row {number}", cells)
    except pyarrow.ArrowException as error:
        raise InputError(f"not a whole Parquet file: {error}") from None


def read_workbook(file: io.BufferedReader, text: TextColumn, tell: Tell) -> Iterator[Row]:
    """Every sheet that has a column of texts."""
    from python_calamine import CalamineError, CalamineWorkbook

    refusals = {}
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            names = book.sheet_names
            for name in names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                lines = (
                    [_cell(value) for value in row] for row in sheet.iter_rows() if sheet.height
                )
                try:
                    seen, at = find_header(lines, _names, text)
                    text.find(columns := _names(seen[at]))
                except InputError as error:
                    refusals[name] = error
                    continue
                for number, values in enumerate(chain(seen[at + 1 :], lines), at + 2):
                    tell(number / sheet.total_height if sheet.total_height else 1)
                    if "".join(values).strip():
                        yield Row(
                            f"sheet {name} row {number}", dict(zip(columns, values, strict=False))
                        )
    except CalamineError as error:
        raise InputError(
            f"not an Excel workbook; if it is a zip, unpack it first ({error})"
        ) from None
    if len(refusals) == len(names):
        raise next(iter(refusals.values()))
    for name in refusals:
        log.info("the sheet %r is left out, as no one column is named as its text", name)


def _names(values: list[str]) -> list[str]:
    return [value.strip() for value in values]


def _cell(value: Any) -> str:
    """As the cell would stand in a CSV file. Excel keeps whole numbers as floats."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
