"""format_1/ is a site as version 0.1.0 wrote it. It must never be edited: later versions have to open it whole."""

import re
import shutil
from pathlib import Path

import pytest

from tests.conftest import Site

RELEASED = Site(Path(__file__).with_name("format_1"))


def marks(text):
    return set(re.findall(r"kept-[a-z]+", text))


def test_a_format_1_site_still_verifies(cli):
    assert "OK" in cli("verify", RELEASED.path).stdout


@pytest.mark.parametrize("way", ["in place", "merged"])
def test_a_format_1_site_is_rendered_again_with_all_that_it_held(cli, way):
    if way == "in place":
        shutil.copytree(RELEASED.path, cli.folder / "site")

    site = cli.build("site" if way == "in place" else RELEASED.path, "--lang", "zh-CN")

    (revision,) = site.entry("main")["revisions"]
    assert marks(site.page("main")) == marks(RELEASED.sidecar_path("main").read_text(encoding="utf-8"))
    assert "kept-earlier" in (site.path / revision["page"]).read_text(encoding="utf-8")
    assert "raw-only" in site.sidecar_path("main").read_text(encoding="utf-8")
    assert [entry["page"] for entry in site.entries] == [entry["page"] for entry in RELEASED.entries]
    cli("verify", site.path)
