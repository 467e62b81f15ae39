"""Writes oh-my-pi's session logs: pi's, after a line that holds the title."""

from pathlib import Path

from tests.builders.pi import log_of, save_lines


def save(log, home, title="", name=None):
    path = home / ".omp/agent/sessions/-shop" / (name or Path(log.name).name)
    return save_lines(path, [{"type": "title", "v": 1, "title": title, "pad": " " * 40}, log.header, *log.entries])


def write(home, scripts):
    for script in scripts:
        log = log_of(script)
        for entry in log.entries:
            if entry["type"] == "session_info":
                entry |= {"type": "title_change", "title": entry.pop("name"), "source": "user"}
        save(log, home, script.title)
    return home / ".omp"
