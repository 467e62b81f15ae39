"""The Jinja environment, and its cache of compiled templates."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import jinja2
from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from markupsafe import Markup, escape

from ..checksums import digest

TemplateSource = tuple[str, str, None] | None


def environment(source: Callable[[str], TemplateSource], built_in: bool) -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FunctionLoader(source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_compiled_templates() if built_in else None,
    )
    if built_in:
        made.code_generator_class = _DirectCode
    return made


class _DirectCode(CodeGenerator):
    """Compiles `a.b` and `f(x)` as Python would, which halves the time that a page takes to print.

    So in a built-in template `a.b` is never a dictionary's key. A user's theme gets Jinja's usual code, and a test
    holds the two to the same pages.
    """

    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        super().visit_Template(node, frame)
        self.writeline(f"from operator import call; from {__name__} import printed as escape")

    def visit_Getattr(self, node: nodes.Getattr, frame: Frame) -> None:
        self.visit(node.node, frame)
        self.write(f".{node.attr}")

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        self.write("call(")
        self.visit(node.node, frame)
        self.signature(node, frame, {"caller": "caller"} if forward_caller else None)
        self.write(")")


class LabelTable(dict[str, object]):
    """Labels for templates, which name them as attributes, as in `t.session.round`."""

    def __init__(self, labels: Mapping[str, object]) -> None:
        super().__init__({key: LabelTable(each) if isinstance(each, dict) else each for key, each in labels.items()})
        self.__dict__ = self


def printed(value: object) -> str:
    """The same text as `escape` gives, without the cost of a new Markup object for each value."""
    if type(value) is str:
        if "&" in value or "<" in value or ">" in value or '"' in value or "'" in value:
            return escape(value)
        return value
    return value if type(value) is Markup else escape(value)


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):  # a full disk: compile again next time
            super().dump_bytecode(bucket)


def _compiled_templates() -> jinja2.BytecodeCache | None:
    """Jinja's private folder under the temporary one. It holds compiled templates, and nothing from a session."""
    try:
        return _CompiledTemplates(pattern=f"tracefolio-{digest(Path(__file__).read_bytes())[:12]}-%s.cache")
    except (OSError, RuntimeError):
        return None
