"""The demo's OpenCode and DeepWorks stores."""

from pathlib import Path

from .opencode_debugging import debugging_sessions
from .opencode_format import save
from .opencode_pair import knowledge_pair


def write(home: Path) -> None:
    engine = home / ".config" / "com.deepexi.deepworks" / "deepworks-engine-data"
    save(home / ".local" / "share" / "opencode" / "opencode.db", debugging_sessions())
    save(engine / "xdg" / "data" / "opencode" / "opencode.db", knowledge_pair())
