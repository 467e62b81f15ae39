import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_command_reference_is_current():
    """In its own process, since click keeps the help option of whichever test ran a command first."""
    check = (
        "import runpy, sys; w = runpy.run_path(sys.argv[1]); sys.exit(w['PAGE'].read_text('utf-8') != w['reference']())"
    )

    done = subprocess.run([sys.executable, "-c", check, ROOT / "docs/write_commands.py"], check=False)

    assert done.returncode == 0, "run `make docs`"


def test_links_between_the_docs_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text(encoding="utf-8"))
    ]

    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
