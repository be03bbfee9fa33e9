"""Write a store's tables and their codebook as CSV, xlsx or Parquet."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet

from invaders.game import BadInput
from invaders.game.errors import import_extra, unknown
from invaders.logs.columns import TICKS_OF
from invaders.logs.files import replacing
from invaders.logs.reader import Reader
from invaders.logs.selection import EVERYTHING, Selection
from invaders.logs.tables import batches, schema_of

XLSX_ROWS = 2**20 - 1
_XLSX_DIGITS = 10**15  # a spreadsheet rounds larger numbers


def export(
    reader: Reader, folder: Path, kind: str, ticks: bool, warm_ups: bool, selection: Selection
) -> list[Path]:
    """All the files, or none of them."""
    kind = kind.lower()
    if kind not in _WRITERS:
        raise unknown("format", kind, _WRITERS)
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is a file; name a folder")
    tables = ["games", "visits", *["warm_ups"] * warm_ups]
    tables += [table for table, of in TICKS_OF.items() if ticks and of in tables]
    if kind == "xlsx":
        import_extra("xlsxwriter", "xlsx")
        if (rows := reader.totals(selection)[ticks]) > XLSX_ROWS:
            raise BadInput(
                f"{rows:,} rows do not fit a sheet ({XLSX_ROWS:,} at most); "
                "use --format parquet or csv, or select fewer games"
            )
    paths = [folder / f"{table}.{kind}" for table in tables] + [folder / "codebook.csv"]
    if paths[0].exists() and selection != EVERYTHING and not reader.totals(selection)[0]:
        raise BadInput(f"no game matches, so {paths[0]} is kept as it is; check the filters")
    with contextlib.ExitStack() as files:
        *drafts, codebook_draft = [files.enter_context(replacing(path)) for path in paths]
        for table, draft in zip(tables, drafts, strict=True):
            _WRITERS[kind](draft, schema_of(reader, table), batches(reader, table, selection))
        codebook = _codebook(reader, tables)
        _write_csv(codebook_draft, codebook.schema, codebook.to_batches())
    return paths


def _codebook(reader: Reader, tables: list[str]) -> Any:
    return pa.Table.from_pylist(
        [
            {"table": table, "column": name, "type": column.kind, "meaning": column.meaning}
            | {"unit": column.unit, "empty_when": column.missing}
            for table in tables
            for name, column in reader.tables[table].items()
        ]
    )


def _write_csv(path: Path, schema: Any, parts: Iterable[Any]) -> None:
    options = pa.csv.WriteOptions(quoting_header="none")
    with pa.csv.CSVWriter(str(path), schema, write_options=options) as writer:
        for part in parts:
            writer.write(pa.record_batch(list(map(_as_text, part.columns)), schema=schema))


def _as_text(column: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if column.type != pa.string():
        return column
    return pa.compute.replace_substring_regex(column, r"^([=+\-@\t\r])", r"'\1")


def _write_parquet(path: Path, schema: Any, parts: Iterable[Any]) -> None:
    # Metrics change little from tick to tick, so differences are both smallest and fastest.
    differences = {
        field.name: "DELTA_BINARY_PACKED" for field in schema if field.type == pa.int32()
    }
    others = [name for name in schema.names if name not in differences]
    with pa.parquet.ParquetWriter(
        path, schema, compression="zstd", use_dictionary=others, column_encoding=differences
    ) as writer:
        for part in parts:
            writer.write(part)


def _write_xlsx(path: Path, schema: Any, parts: Iterable[Any]) -> None:
    options = {"constant_memory": True, "use_zip64": True}
    with import_extra("xlsxwriter", "xlsx").Workbook(path, options) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, schema.names)
        rows = (row for part in parts for row in zip(*part.to_pydict().values(), strict=True))
        for number, row in enumerate(rows, 1):
            if number > XLSX_ROWS:
                raise BadInput(f"more than {XLSX_ROWS:,} rows do not fit a sheet; use --format csv")
            for place, value in enumerate(row):
                if isinstance(value, str) or (value and abs(value) >= _XLSX_DIGITS):
                    sheet.write_string(number, place, str(value))
                elif value is not None:
                    sheet.write(number, place, value)


_WRITERS = {"csv": _write_csv, "xlsx": _write_xlsx, "parquet": _write_parquet}
