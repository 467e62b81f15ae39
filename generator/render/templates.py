"""The Jinja environment, and its cache of compiled templates."""

from collections.abc import Callable
from contextlib import suppress

import jinja2

from .. import __version__

TemplateSource = tuple[str, str, None] | None


def environment(source: Callable[[str], TemplateSource], built_in: bool) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FunctionLoader(source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_compiled_templates() if built_in else None,
    )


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
