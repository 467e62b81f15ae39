"""What the sender asks for, from the command line or from the file that the review page saves."""

import json
import re
from pathlib import Path
from typing import Literal

import msgspec

from ..errors import TracefolioError, describe
from .selection import RoundRanges

ExportFormat = Literal["html", "md", "zip"]


class PlacedNote(msgspec.Struct, forbid_unknown_fields=True):
    place: str
    text: str


class Edits(msgspec.Struct, forbid_unknown_fields=True):
    """The sender's edits.

    An unknown key is refused, since ignoring a misspelt one would publish what it should hide.
    """

    session: str = ""  # the key of the session that the places belong to
    rounds: str = ""
    format: ExportFormat | None = None
    title: str = ""
    notes: list[PlacedNote] = []
    mask: list[str] = []
    drop: list[str] = []
    keep: list[str] = []
    no_images: bool = False
    needs_rules: bool = False  # --redact-rules or --secrets-from was in use

    def with_options(self, given: "Edits") -> "Edits":
        """These edits with the command line's added. Lists are joined, and any other option replaces the file's."""
        return Edits(
            self.session,
            given.rounds or self.rounds,
            given.format or self.format,
            given.title or self.title,
            self.notes + given.notes,
            self.mask + given.mask,
            self.drop + given.drop,
            self.keep + given.keep,
            self.no_images or given.no_images,
            needs_rules=self.needs_rules,
        )


def parse_rounds(text: str) -> RoundRanges:
    ranges = []
    # PowerShell may pass 3,21 with a space in place of the comma.
    for piece in re.split(r"[\s,，]+", text.strip()):
        found = re.fullmatch("([0-9]{1,9})(?:[-–]([0-9]{1,9}))?", piece)
        if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]):
            raise TracefolioError(f"{text!r} names no rounds; use numbers and rising ranges, such as 3 or 3,21,85-88")
        ranges.append((int(found[1]), int(found[2] or found[1])))
    return ranges


def read_edits(path: Path) -> Edits:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), Edits)
    except OSError as error:
        cause = describe(error)
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text; save it as UTF-8"
    except json.JSONDecodeError as error:
        cause = f"it is not valid JSON: {error}"
    except (msgspec.ValidationError, RecursionError) as error:
        cause = str(error)
    raise TracefolioError(f"Cannot use the edits in {path}: {cause}")
