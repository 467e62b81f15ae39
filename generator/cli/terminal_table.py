"""A table laid out for the width of the terminal."""

import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

_NARROWEST_WRAPPED = 24


def print_on_terminal(
    headings: Sequence[str], cells: Iterable[list[str]], wrapping: Sequence[str], coloured: bool
) -> None:
    terminal = Console(color_system="auto" if coloured else None)
    records = [dict(zip(headings, row, strict=True)) for row in cells]
    widths = {name: max((cell_len(record[name]) for record in records), default=0) for name in headings}
    needed = sum(2 + (min(width, _NARROWEST_WRAPPED) if name in wrapping else width) for name, width in widths.items())
    if wrapping and needed > terminal.width:  # long ids would squeeze the rest to a few letters a line
        for record in records:
            short = {name: cell for name, cell in record.items() if cell and name not in wrapping}
            counts = {name: f"{name.lower()} {cell}" for name, cell in short.items() if re.fullmatch("[0-9,]+", cell)}
            print("  ".join((short | counts).values()))
            print("    " + "  ".join(record[name] for name in wrapping))
        return
    columns = (Column(name, no_wrap=name not in wrapping, overflow="fold") for name in headings)
    table = Table(*columns, box=None, pad_edge=False)
    for record in records:
        table.add_row(*map(Text, record.values()))
    if records:
        terminal.print(table)
