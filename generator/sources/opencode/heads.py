"""A session's own fields, from a row of a session table or from the object that files and exports hold."""

import re

from ...model import Record, Session
from ..values import as_display, as_record, as_text, as_time

HEAD_COLUMNS = ("id", "parent_id", "fork_session_id", "project_id", "directory", "title", "version", "time_created")
_FORK_TITLE = re.compile(r" \(fork #\d+\)$")


def head_from_row(source: str, row: Record) -> Session:
    title, version = as_display(row.get("title")), as_text(row.get("version"))
    head = Session(as_display(row.get("id")), source, as_time(row.get("time_created")), title)
    head.directory = as_text(row.get("directory"))
    head.details = {"version": version} if version else {}
    if original := as_text(row.get("fork_session_id")):
        head.kind, head.parent = "fork", original
    elif parent := as_text(row.get("parent_id")):
        head.kind, head.parent = "subagent", parent
    elif _FORK_TITLE.search(title):  # 1.x does not record what it forked from
        head.kind = "fork"
    return head


def project_folder(project: Record) -> str:
    """The project's folder, for early releases that record none for a session. Outside a repository it is empty."""
    folder = as_text(project.get("worktree"))
    return "" if folder == "/" else folder


def head_from_info(source: str, info: Record, default_id: str) -> Session:
    row = info | {
        "id": as_text(info.get("id")) or default_id,
        "parent_id": info.get("parentID"),
        "fork_session_id": as_record(info.get("fork")).get("sessionID"),
        "directory": info.get("directory") or as_record(info.get("location")).get("directory"),
        "time_created": as_record(info.get("time")).get("created"),
    }
    return head_from_row(source, row)
