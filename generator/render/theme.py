"""A theme's templates, styles, scripts and labels, and turning them into one self-contained page."""

import base64
import hashlib
import re
import traceback
from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from functools import cache, partial
from itertools import islice
from pathlib import Path

import minify_html
from markupsafe import Markup

from ..locales import iso_minute
from . import templates
from .facts import detail
from .labels import load_labels
from .scripts import joined_script
from .theme_files import ThemeError, read_theme_file, theme_files

_SURROGATE = re.compile("[\ud800-\udfff]")
# A browser drops these or draws an empty box, so each is shown as its picture, such as ␀.
_CONTROLS = [code for code in range(32) if chr(code) not in "\t\n\r"]
_CONTROL_PICTURES = 0x2400
_SLOT, _BUNDLE = "<slot></slot>", "<slot bundle></slot>"
_SECONDS = [f":{second:02}" for second in range(60)]
_OUTPUTS_A_PIECE = 200  # of a template: about ten messages


class Theme:
    def __init__(self, language: str, zone: tzinfo, override: Path | None = None) -> None:
        self.language, self.zone = language, zone
        self.labels = load_labels(language, override)
        self._files, self._override = theme_files(override), override
        self._jinja = templates.environment(self._template, built_in=not override)
        self.template_labels = templates.LabelTable(self.labels)
        self._jinja.globals.update(t=self.template_labels, lang=language, bundle=cache(self._bundle), csp=_policy)
        self._jinja.globals.update(slot=Markup(_SLOT), detail=partial(detail, labels=self.labels))
        self._jinja.filters.update(clock=self.clock)

    def clock(self, millis: int, pattern: str = "%Y-%m-%d %H:%M") -> str:
        return datetime.fromtimestamp(millis / 1000, self.zone).strftime(pattern) if millis else ""

    def time_of_day(self, millis: int) -> str:
        return iso_minute(millis // 60_000, self.zone)[0][11:] + _SECONDS[millis // 1000 % 60] if millis else ""

    def day_and_time(self, millis: int) -> str:
        """As in "01-02 15:04"."""
        return iso_minute(millis // 60_000, self.zone)[0][5:].replace("T", " ") if millis else ""

    def render(self, template: str, *, slots: Iterable[Iterable[bytes]] = (), **context: object) -> bytes:
        return b"".join(self.pieces(template, slots=slots, **context))

    def pieces(self, template: str, *, slots: Iterable[Iterable[bytes]] = (), **context: object) -> Iterator[bytes]:
        """A minified page. Each `{{ slot }}` in it is filled with the next of `slots`, made by `fragment`."""
        bundles: list[str] = []

        def inline(bundle: str) -> Markup:
            """A bundle is minified already, and is most of a small page, so it goes around the minifier."""
            bundles.append(bundle)
            return Markup(_BUNDLE)

        # The minifier unescapes "<" in titles and attributes, so places pass it as controls, which no fragment holds.
        html = b"".join(self.fragment(template, inline=inline, **context)).decode()
        html = html.replace(_SLOT, "\0").replace(_BUNDLE, "\1")
        page = minify_html.minify(html, keep_closing_tags=True, keep_html_and_head_opening_tags=True).encode()
        start, *rest = page.split(b"\1")
        page = b"".join(
            [start, *[_printable_bundle(bundle) + after for bundle, after in zip(bundles, rest, strict=True)]]
        )
        first, *rest = page.split(b"\0")
        yield first
        for slot, after in zip(slots, rest, strict=False):
            yield from slot
            yield after

    def fragment(self, template: str, **context: object) -> Iterator[bytes]:
        """Not minified: for bulk that is nearly all preformatted text, which the minifier would only copy, slowly."""
        try:
            outputs = self._jinja.get_template(template).generate(context)
            while some := list(islice(outputs, _OUTPUTS_A_PIECE)):
                yield _printable("".join(some))
        except ThemeError:
            raise
        except Exception as error:
            if self._override is None or isinstance(error, MemoryError):
                raise
            cause = str(error).partition("\n")[0]
            raise ThemeError(f"{self._blamed(error)}: {cause}") from error

    def _blamed(self, error: Exception) -> str:
        """The innermost template line, which Jinja puts into the traceback."""
        paths = set(map(str, self._files.values()))
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in paths]
        return f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else str(self._override)

    def _template(self, name: str) -> templates.TemplateSource:
        path = self._files.get(f"templates/{name}")
        return (read_theme_file(path), str(path), None) if path else None

    def _bundle(self, *names: str) -> Markup:
        """Style sheets, or scripts with the modules that they import, joined and minified."""
        if names[0].endswith(".css"):
            tag, text = "style", "\n".join(map(self._read, names))
        else:
            tag, text = "script", joined_script(names, self._read)
        small = minify_html.minify(f"<{tag}>{text}</{tag}>", minify_css=True, minify_js=True)
        return Markup(small.removeprefix(f"<{tag}>").removesuffix(f"</{tag}>").strip())

    def _read(self, name: str) -> str:
        if name not in self._files:
            raise ThemeError(f"{self._override}: the theme has no file {name}")
        return read_theme_file(self._files[name])


def _printable(html: str) -> bytes:
    try:
        data = html.encode()
    except UnicodeEncodeError:  # rare, and too slow to search for beforehand
        data = _SURROGATE.sub("\ufffd", html).encode()
    for code in _CONTROLS:
        if code in data:
            data = data.replace(bytes([code]), chr(_CONTROL_PICTURES + code).encode())
    return data


_printable_bundle = cache(_printable)


def _policy(styles: str, *scripts: str, shards: bool = False) -> str:
    """A Content-Security-Policy that allows the page's own style and scripts, inline images, and nothing else."""
    script_sources = " ".join([*map(_source_hash, scripts), *(["'self'", "file:"] if shards else [])])
    return (
        f"default-src 'none'; script-src {script_sources}; style-src {_source_hash(styles)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )


@cache
def _source_hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
