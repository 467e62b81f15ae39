"""Jinja, set up for pages with hundreds of thousands of short values."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import jinja2
from markupsafe import Markup, escape

from .. import __version__

Source = tuple[str, str, None] | None

_needs_escaping = re.compile("[&<>'\"]").search


def environment(source: Callable[[str], Source], built_in: bool) -> jinja2.Environment:
    return jinja2.Environment(
        loader=_Loader(source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_compiled_templates() if built_in else None,
    )


def for_objects_only(general: jinja2.Environment) -> jinja2.Environment:
    """For templates in which `a.b` is never a dictionary's key. They need not pay for Jinja's second try."""
    narrow = general.overlay()
    vars(narrow)["getattr"] = getattr
    return narrow


class _Loader(jinja2.FunctionLoader):
    def load(self, environment: jinja2.Environment, name: str, globals: Any = None) -> jinja2.Template:
        template = super().load(environment, name, globals)
        # A compiled template prints through this name. Were Jinja to rename it, pages would only be slower.
        template.root_render_func.__globals__["escape"] = _printed
        return template


def _printed(value: object) -> str:
    """As `escape`, without wrapping and copying the many values that need nothing done."""
    if (type(value) is str and not _needs_escaping(value)) or type(value) is Markup:
        return value
    return escape(value)


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):  # a full disk: compile again next time
            super().dump_bytecode(bucket)


def _compiled_templates() -> jinja2.BytecodeCache | None:
    """Jinja's private folder under the temporary one. It holds compiled templates, and nothing from a session."""
    try:
        return _CompiledTemplates(pattern=f"tracefolio-{__version__}-%s.cache")
    except (OSError, RuntimeError):
        return None
