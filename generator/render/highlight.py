"""Syntax colours, within a budget for each page. Pygments reads under 1 MB/s, and less on odd text."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import escape
from msgspec import Struct

from .line_diff import patch_runs
from .spans import StyledText, spans

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_LARGEST_BLOCK = 16_000
_LONGEST_LINE = 400
# Several lexers take time by the square of a block's length, and most of all over white space.
_LARGEST_PIECE = 4000
_LONG_GAP = re.compile(r"\s{100}")
# Each lexer, then the other fence names and file endings that mean it. A store cannot pick another:
# some, such as Terraform's, can be made to run for minutes.
_LANGUAGES = """
    python py pyi python3, javascript js mjs cjs jsx node, typescript ts mts tsx, json jsonl jsonc json5,
    bash sh shell zsh, console shell-session, powershell ps1 pwsh, batch bat cmd, html htm vue svelte, xml svg xsd,
    css, scss, yaml yml, toml, ini cfg conf, properties, sql mysql postgresql sqlite, c h, cpp cc cxx hpp c++,
    csharp cs c#, java, kotlin kt kts, scala, groovy gradle, go golang, rust rs, swift, objective-c objc, dart,
    ruby rb, php, perl pl, lua, r, julia jl, haskell hs, elixir ex exs, erlang erl, clojure clj, zig, nix, matlab,
    docker dockerfile, make makefile mk, cmake, nginx, protobuf proto, graphql, http, tex latex
"""
_LEXER_NAMES = {name: names.split()[0] for names in _LANGUAGES.split(",") for name in names.split()}
_STYLES = {
    "Comment": "c",
    "Keyword": "k",
    "Operator.Word": "k",
    "Literal.String": "s",
    "Literal.Number": "n",
    "Name.Constant": "n",
    "Name.Attribute": "n",
    "Name.Variable": "n",
    "Name.Builtin": "f",
    "Name.Class": "f",
    "Name.Decorator": "f",
    "Name.Function": "f",
    "Name.Tag": "f",
    "Generic.Prompt": "c",
}


class Highlighter(Struct):
    budget: int  # characters

    def runs(self, code: str, language: str) -> list[StyledText]:
        language = language.lower()
        if language in ("diff", "patch"):
            return patch_runs(code)
        name = _LEXER_NAMES.get(language)
        affordable = name and len(code) <= min(self.budget, _LARGEST_BLOCK)
        if not affordable or max(map(len, code.split("\n"))) > _LONGEST_LINE or _LONG_GAP.search(code):
            return [("", code)]
        self.budget -= len(code)
        runs = [
            (_style(token), text)
            for piece in _pieces(code)
            for _, token, text in _lexer(name).get_tokens_unprocessed(piece)
        ]
        # Some lexers drop or reorder what they do not understand.
        return runs if "".join([text for _, text in runs]) == code else [("", code)]


def _pieces(code: str) -> Iterator[str]:
    """Cut at a blank line where there is one, since a string or comment seldom goes on past it."""
    while len(code) > _LARGEST_PIECE:
        cut = code.rfind("\n\n", 0, _LARGEST_PIECE) + 1 or code.rfind("\n", 0, _LARGEST_PIECE) + 1
        yield code[:cut]
        code = code[cut:]
    yield code


def code_block(code: str, language: str, highlighter: Highlighter) -> str:
    html = spans(highlighter.runs(code, language))
    return f'<pre tabindex="0" data-language="{escape(language)}"><code>{html}</code></pre>'


@cache
def _lexer(name: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(name, startinline=True)


@cache
def _style(token: tuple[str, ...]) -> str:
    return _STYLES.get(".".join(token[:2])) or _STYLES.get(".".join(token[:1]), "")
