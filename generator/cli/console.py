"""Printing. Data goes to standard output and all else to standard error; control characters are always escaped."""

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
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;:]*m")


def prepare_streams() -> None:
    """A console in cp1252 or GBK shows what it cannot encode as escapes."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or Path(os.devnull).open("w")  # noqa: SIM115 (None under a scheduler)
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
    """Prints a table on a terminal, in which only the `wrapping` columns wrap, and tab-separated lines in a pipe."""
    cells = ([one_line(cell) for cell in row] for row in rows)
    if not sys.stdout.isatty():
        sys.stdout.writelines("\t".join(row) + "\n" for row in cells)
        return
    from .terminal_table import print_on_terminal  # rich is slow to import

    print_on_terminal(headings, cells, wrapping, in_colour())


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
    """Writes the home folder as ~, so that a path is still usable once the user's name is masked."""
    home = str(Path.home())
    return text.replace(home + os.sep, "~" + os.sep) if len(home) > 1 else text


def say_waiting() -> None:
    say("Another build is using this site. Waiting for it.")


def open_in_browser(page: Path) -> None:
    import webbrowser  # slow to import

    webbrowser.open(page.resolve().as_uri())
