"""A theme's templates, styles, scripts and labels, and turning them into one self-contained page."""

import base64
import hashlib
import re
import tomllib
from datetime import datetime, tzinfo
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import jinja2
import minify_html
from markupsafe import Markup

from .theme_files import theme_files

_SURROGATE = re.compile("[\ud800-\udfff]")


class Theme:
    def __init__(self, language: str, zone: tzinfo, override: Path | None = None) -> None:
        self.language, self.zone = language, zone
        self._files = theme_files(override)
        self._jinja = jinja2.Environment(
            loader=jinja2.FunctionLoader(lambda name: self._read(f"templates/{name}")),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.globals.update(t=self.labels, lang=language, bundle=cache(self._bundle), csp=_policy)
        self._jinja.filters.update(clock=self.clock)

    @cached_property
    def labels(self) -> dict[str, dict[str, Any]]:
        """Labels by file and key, as in `t.session.round`. English fills the gaps of another language."""
        labels: dict[str, dict[str, Any]] = {}
        for language in ("en", self.language):
            for name in self._files:
                if name.startswith(f"strings/{language}/"):
                    labels.setdefault(Path(name).stem, {}).update(tomllib.loads(self._read(name) or ""))
        return labels

    def clock(self, millis: int, pattern: str = "%Y-%m-%d %H:%M") -> str:
        return datetime.fromtimestamp(millis / 1000, self.zone).strftime(pattern) if millis else ""

    def render(self, template: str, **context: object) -> bytes:
        html = self._jinja.get_template(template).render(context)
        html = html.replace("\0", "␀").replace("\x1b", "␛")  # a browser would drop or hide them
        try:
            return _minified(html)
        except UnicodeEncodeError:  # rare, and a search for lone surrogates takes as long as minifying
            return _minified(_SURROGATE.sub("\ufffd", html))

    def _read(self, name: str) -> str | None:
        return self._files[name].read_text(encoding="utf-8-sig") if name in self._files else None

    def _bundle(self, *names: str) -> Markup:
        """Style sheets or scripts, joined and minified. Scripts share one scope of their own."""
        text = "\n".join(self._read(name) or "" for name in names)
        tag, text = ("style", text) if names[0].endswith(".css") else ("script", f"(()=>{{'use strict';\n{text}\n}})()")
        small = minify_html.minify(f"<{tag}>{text}</{tag}>", minify_css=True, minify_js=True)
        return Markup(small.removeprefix(f"<{tag}>").removesuffix(f"</{tag}>").strip())


def _minified(html: str) -> bytes:
    return minify_html.minify(html, keep_closing_tags=True, keep_html_and_head_opening_tags=True).encode()


def _policy(styles: str, *scripts: str, shards: bool = False) -> str:
    """A Content-Security-Policy that allows the page's own style and scripts, inline images, and nothing else."""
    script_sources = " ".join([*map(_source_hash, scripts), *(["'self'", "file:"] if shards else [])])
    return (
        f"default-src 'none'; script-src {script_sources}; style-src {_source_hash(styles)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )


def _source_hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
