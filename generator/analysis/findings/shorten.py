"""Commands and paths without what every row of a session would repeat."""

import re
from functools import lru_cache

_FOLDER = r"""(?:"[^"\n]*"|'[^'\n]*'|(?:\\.|[^\s;&|"'\\])+)"""
_LEADING_CD = re.compile(
    rf"\s*(?:(?:cd|pushd|Set-Location)(?: +(?:/d|-Path|-LiteralPath))? +{_FOLDER} *(?:&&|;|\n)\s*)+(?=\S)", re.I
)


@lru_cache(maxsize=1024)  # a session names the same files again and again
def shorten(text: str, directory: str) -> str:
    """Drops a leading `cd … &&`, and the project's folder from paths inside it."""
    if leading := _LEADING_CD.match(text):
        text = text[leading.end() :]
    inside = ("/" in text or "\\" in text) and _inside(directory)
    return inside.sub(lambda match: "" if match[1] else ".", text) if inside else text


@lru_cache(maxsize=16)
def _inside(directory: str) -> re.Pattern[str] | None:
    """On Windows one folder is written with either slash, in either case, and by Git Bash as /c/…"""
    first, *names = re.split(r"[/\\]+", directory.rstrip("/\\"))
    if not names:
        return None
    drive = re.fullmatch(r"([A-Za-z]):", first)
    root = f"(?:{first}|/{drive[1]})" if drive else re.escape(first)
    path = r"[/\\]{1,2}".join([root, *map(re.escape, names)])
    return re.compile(
        rf"(?<![\w./\\~-]){path}(?:([/\\]{{1,2}})(?=[^\s\"'/\\;&|)])|[/\\]?(?![^\s\"';&|)]))",
        re.IGNORECASE if drive else 0,
    )
