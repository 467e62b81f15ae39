"""Sites as version 0.1.0 wrote them. They must never be edited: later versions have to open them whole.

format_1_full/ has a session from each source, one in which every field is set, a revision and a removal.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.conftest import Site
from tests.site import edits

RELEASED = Site(Path(__file__).with_name("format_1"))
FULL = Path(__file__).with_name("format_1_full")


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


@pytest.fixture
def full(cli):
    """The site and its stores are copied, since even reading a database may touch its folder."""
    shutil.copytree(FULL, cli.folder, dirs_exist_ok=True)
    return Site(cli.folder / "site")


def names(site):
    return {entry["key"]: (entry["page"], entry["sidecar"], entry["revisions"]) for entry in site.entries}


def lines_of(site, name):
    return [json.loads(line) for line in (site.path / name).read_bytes().splitlines()]


@pytest.mark.parametrize("stores", ["stores", "site"], ids=["with its stores", "without"])
def test_an_upgrade_keeps_names_history_and_removals_and_adds_no_revision(cli, full, stores):
    released = Site(FULL / "site")
    head = lines_of(full, "ledger.jsonl")[-1]["hash"]

    cli.build(stores, "--fail-on-rewrite")

    assert names(full) == names(released)
    assert lines_of(full, "ledger.jsonl")[:-1] == lines_of(released, "ledger.jsonl")
    assert "1 build since: 0 added, 7 changed" in cli("verify", "site", "--head", head).stdout
    assert full.entry("every-field")["gone"]
    assert names(cli.build("stores", "--force")) == names(released)


def test_every_field_of_a_format_1_sidecar_is_read_and_written_again(cli, full):
    entry = full.entry("every-field")

    cli.build("site", "--lang", "zh-CN")

    for name in (entry["sidecar"], entry["revisions"][0]["sidecar"]):
        lost = set(leaves(lines_of(Site(FULL / "site"), name))) - set(leaves(lines_of(full, name)))
        assert {path for path, _ in lost if path[-1] != "round"} == set()  # a loss's round is worked out anew


def leaves(value, path=()):
    if not isinstance(value, (dict, list)):
        yield path, value
        return
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield from leaves(inner, (*path, key))


def test_a_rewrite_is_noticed_by_the_build_that_upgrades_a_site(cli, full):
    for address, record in edits.records(cli.folder / "stores"):
        if "rounding" in json.dumps(record):
            edits.put(address, json.loads(json.dumps(record).replace("rounding", "database")))

    cli.build("stores", "--fail-on-rewrite", status=3)

    assert all(len(entry["revisions"]) == 1 for entry in full.entries)


def test_a_session_is_removed_from_a_site_that_no_later_build_has_touched(cli, full):
    cli("remove", "every-field", "--out", "site")

    assert len(full.entries) == 6
    cli("verify", "site")
