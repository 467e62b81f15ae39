"""Records as JSON Lines or CSV, and their figures as a table shows them."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Sequence

import click

from ..model import Json, Record
from . import console

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")


def check_one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise click.UsageError("choose --json or --csv")


def print_csv(columns: Sequence[str], records: Iterable[Record]) -> None:
    """Excel reads UTF-8 only after a byte order mark, whatever the console's own encoding is."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(record.get(name)) for name in columns] for record in records)
    sys.stdout.buffer.write(text.getvalue().encode("utf-8-sig"))


def _cell(value: Json) -> Json:
    if isinstance(value, list):
        value = " ".join(value)
    if not isinstance(value, str):
        return f"{value:f}" if isinstance(value, float) else value
    # Where the list separator is a semicolon, Excel starts a cell after each one.
    return ";".join(f"'{part}" if _FORMULA.match(part) else part for part in console.one_line(value).split(";"))


def cost_text(record: Record, unknown: str) -> str:
    """A tilde marks a sum that holds an estimate. `unknown` stands for what has no price."""
    known = [record[name] for name in ("cost", "estimated_cost") if record.get(name) is not None]
    if not known or (record.get("unpriced") and not any(known)):
        return unknown if record.get("unpriced") else "-"
    amount = f"${sum(known):,.{4 if 0 < sum(known) < 0.005 else 2}f}"
    return "~" * (record.get("estimated_cost") is not None) + amount + f" + {unknown}" * bool(record.get("unpriced"))
