"""Markdown that is inert, keeps a programmer's text intact, and works next to Chinese punctuation."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from markupsafe import escape

from ..model import MASK_LABEL
from .rows import is_safe_link
from .simple_markdown import Fence, heading_tag, simple_inline

_DEEPEST = 20  # the parser drops what is nested deeper
_CJK = "[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef“”‘’]"  # slow to compile, so left until needed
# __init__.py is not bold, and the backslashes of \\server\share\.git escape nothing.
_LITERAL = re.compile(r"__[a-z][a-z0-9_]{0,40}__|\\\\|(?<![0-9])\\\.")


def markdown(text: str) -> list[str | Fence] | None:
    """HTML, with each block of code left for the caller to colour."""
    tokens = _PARSER.parse(text)
    for token in tokens:
        if token.level >= _DEEPEST - 1:
            return None
        if token.type in ("heading_open", "heading_close"):
            token.tag = heading_tag(int(token.tag[1]))
        elif token.type == "table_open":
            token.attrs = {"tabindex": 0}
        elif token.attrs and "style" in token.attrs:  # a cell's alignment, which the policy would block
            token.attrs = {"class": str(token.attrs["style"]).removeprefix("text-align:")}
    fences: list[Fence] = []
    first, *rest = _PARSER.renderer.render(tokens, _PARSER.options, {"fences": fences}).split("\0")
    return [first, *(piece for pair in zip(fences, rest, strict=True) for piece in pair)]


def inline_html(text: str) -> str:
    """The HTML of one paragraph's text."""
    return str(_PARSER.renderInline(text))


def _inline(state: StateCore) -> None:
    for token in state.tokens:
        if token.type != "inline":
            continue
        if (html := simple_inline(token.content)) is None:
            token.children = state.md.inline.parse(token.content, state.md, state.env, [])
        else:
            token.children = [Token("html_inline", "", 0, content=html)]


def _literal(state: StateInline, silent: bool) -> bool:
    if not (match := _LITERAL.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += match[0]
    state.pos = match.end()
    return True


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space outside punctuation, as in `**Note:** this`. Chinese has no spaces."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    beside = before + after
    if state.src[start] == "*" and state.pos - start > 1 and not beside.isascii() and re.search(_CJK, beside):
        for delimiter in state.delimiters[start - state.pos :]:
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


def _code(_: RendererHTML, tokens: Sequence[Token], index: int, options: OptionsDict, env: EnvType) -> str:
    token = tokens[index]
    env["fences"].append(Fence(token.content, "".join(token.info.split()[:1])))
    return "\0"  # the parser has replaced any NUL in the text


def _link_close(_: RendererHTML, tokens: Sequence[Token], index: int, options: OptionsDict, env: EnvType) -> str:
    """A link's words can say anything, so its address is shown too."""
    start = next(at for at in range(index, -1, -1) if tokens[at].type == "link_open")
    address = _PARSER.normalizeLinkText(str(tokens[start].attrs["href"]))
    words = "".join(token.content for token in tokens[start:index])
    return "</a>" if address.removeprefix("mailto:") == words else f"</a><small> ({escape(address)})</small>"


def _image(_: RendererHTML, tokens: Sequence[Token], index: int, options: OptionsDict, env: EnvType) -> str:
    """Loading a remote image would tell its host who opened the page."""
    address = escape(tokens[index].attrs["src"])
    return f'<a class="remote" href="{address}">{escape(tokens[index].content) or address}</a>'


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        """A mask would be taken for an IPv6 address, and lose its brackets."""
        return url if MASK_LABEL.search(url) else super().normalizeLink(url)

    def validateLink(self, url: str) -> bool:
        return is_safe_link(url)


_PARSER = _Parser("js-default", {"breaks": True, "maxNesting": _DEEPEST})
_PARSER.disable(["reference", "html_block", "html_inline", "linkify", "replacements", "smartquotes"])
_PARSER.core.ruler.at("inline", _inline)
_PARSER.inline.ruler.before("escape", "literal", _literal)
_PARSER.inline.ruler.at("emphasis", _emphasis)
_PARSER.add_render_rule("fence", _code)
_PARSER.add_render_rule("code_block", _code)
_PARSER.add_render_rule("link_close", _link_close)
_PARSER.add_render_rule("image", _image)
