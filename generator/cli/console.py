"""Printing. Data goes to standard output and all else to standard error; nothing from a store can drive a terminal."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import click

T = TypeVar("T")

# Control characters but for tab and line feed, the marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NARROWEST_WRAPPED = 24
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;:]*m")


def prepare_streams() -> None:
    """A console in cp1252 or GBK shows what it cannot encode as escapes."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or Path(os.devnull).open("w")  # noqa: SIM115 (a scheduler may give none)
        setattr(sys, name, stream)
        stream.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    text = _COLOUR_CODE.sub("", text).replace("\r\n", "\n")
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(re.sub("[\t\r\n]+", " ", text))


def in_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(text: str) -> None:
    click.echo(one_line(text), err=True)


def print_json(value: object) -> None:
    in_utf8 = sys.stdout.encoding.lower().replace("-", "") == "utf8"
    text = json.dumps(value, ensure_ascii=not in_utf8)
    sys.stdout.write(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], wrapping: Sequence[str] = ()) -> None:
    """A table on a terminal, where only the `wrapping` columns give way; tab-separated lines in a pipe."""
    cells = ([one_line(cell) for cell in row] for row in rows)
    if not sys.stdout.isatty():
        sys.stdout.writelines("\t".join(row) + "\n" for row in cells)
        return
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    terminal = Console(color_system="auto" if in_colour() else None)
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


def progress(items: Iterable[T], length: int) -> Iterator[T]:
    hidden = length < 2 or not sys.stderr.isatty()
    with click.progressbar(items, length, "Reading sessions", hidden=hidden, show_pos=True, file=sys.stderr) as bar:
        yield from bar


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def say_masked(masked: Mapping[str, int], uninspected: int) -> None:
    if masked:
        say("Masked: " + ", ".join(f"{count} {kind}" for kind, count in sorted(masked.items())) + ".")
    if uninspected:
        say(f"Images and documents that could not be inspected: {uninspected:,}. Look before you share.")


def without_home(text: str) -> str:
    """Paths of this machine stay usable when the user's name is to be masked."""
    home = str(Path.home())
    return text.replace(home + os.sep, "~" + os.sep) if len(home) > 1 else text


def say_waiting() -> None:
    say("Another build is using this site. Waiting for it.")


def open_in_browser(page: Path) -> None:
    import webbrowser

    webbrowser.open(page.resolve().as_uri())
