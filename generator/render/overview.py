"""The top of a session's page: what was asked, how it ended, and what went wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..analysis.findings import Finding, Findings, changed_files, findings
from ..analysis.rounds import Round
from ..model import Session
from . import figures
from .rows import Page


@dataclass(slots=True)
class Overview:
    asked: str
    failures: list[Finding]
    remarks: list[list[Finding]]
    changed: dict[str, list[Finding]]


def overview_of(session: Session, rounds: Sequence[Round], found: Findings, page: Page) -> Overview:
    facts = findings(rounds)
    failures = [finding for finding in facts if finding.is_failure]
    remarks: dict[tuple[str, str, int], list[Finding]] = {}
    for finding in facts:
        if not finding.is_failure:
            remarks.setdefault((finding.kind, finding.subject, finding.count), []).append(finding)
    asked = figures.preview(found.asked.text, 240) if found.asked and failures else ""
    return Overview(asked if asked != session.title else "", failures, list(remarks.values()), changed_files(rounds))
