"""The builders of all six formats, by source name."""

from tests.builders import claude_code, codex, dsh, opencode, pi, quick

BUILDERS = {
    "opencode": opencode,
    "dsh": dsh,
    "quick": quick,
    "claude-code": claude_code,
    "codex": codex,
    "pi": pi,
}
