"""How much input is accepted. The limits lie above what real stores hold; docs/limits.md states them."""

from ..errors import LimitError

MIB = 1 << 20
RECORD_BYTES = 512 * MIB
SESSION_BYTES = 4096 * MIB
SESSION_RECORDS = 5_000_000
DAMAGED_RECORDS = 50_000
NESTING_DEPTH = 200
ATTACHMENT_BYTES = 32 * MIB


def record_too_large() -> LimitError:
    return LimitError(f"a record is larger than the limit of {RECORD_BYTES // MIB} MiB")


def check_record(size: int) -> None:
    if size > RECORD_BYTES:
        raise record_too_large()


def check_session(size: int, records: int = 0) -> None:
    if size > SESSION_BYTES:
        raise LimitError(f"the session is larger than the limit of {SESSION_BYTES // MIB} MiB, decoded")
    if records > SESSION_RECORDS:
        raise LimitError(f"the session has more than the limit of {SESSION_RECORDS:,} records")
