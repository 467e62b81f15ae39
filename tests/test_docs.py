import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_command_reference_is_current():
    writer = runpy.run_path(str(ROOT / "docs/write_commands.py"))

    assert writer["PAGE"].read_text(encoding="utf-8") == writer["reference"](), "run `make docs`"


def test_links_between_the_docs_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text(encoding="utf-8"))
    ]

    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
