import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_every_package_goes_into_the_wheel():
    """An editable install finds a package that the list leaves out, so no other test would notice."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]["packages"]
    folders = (path.parent.relative_to(ROOT / "generator") for path in ROOT.glob("generator/**/__init__.py"))

    assert set(listed) == {"tracefolio.themes", *(".".join(("tracefolio", *folder.parts)) for folder in folders)}
