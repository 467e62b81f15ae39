"""Failures that a user can act on. Each becomes one line on standard error, never a traceback."""


class TracefolioError(Exception):
    """Something asked for was not found, not readable or not writable."""


class StoreError(TracefolioError):
    """A store, or one session in it, cannot be read."""


class LimitError(StoreError):
    """Input is past one of the stated limits."""


class SiteError(TracefolioError):
    """The output folder cannot be used as it is."""


def describe(error: Exception) -> str:
    """The cause in one line, such as "Permission denied", without an errno or a file name."""
    if isinstance(error, MemoryError):
        return "not enough memory"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error) if isinstance(error, TracefolioError) else f"unexpected {type(error).__name__}: {error}"


def explain(error: Exception) -> str:
    """The cause, after the file that it concerns if the error names one."""
    if target := getattr(error, "filename2", None):  # a rename failed, as on Windows while the file is open
        return (
            f"{target} cannot be replaced: {describe(error)}. If another program has it open, close that and try again"
        )
    name = getattr(error, "filename", None)
    return f"{name}: {describe(error)}" if name else describe(error)
