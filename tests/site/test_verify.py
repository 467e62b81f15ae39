import hashlib
import json
import os
import shutil
import subprocess

import pytest


def head_of(site):
    return json.loads((site.path / "ledger.jsonl").read_bytes().splitlines()[-1])["hash"]


def edit(path, old=b"Answer", new=b"Forged"):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


@pytest.fixture
def site(cli, agent):
    return cli.build(agent.save("one", "first", title="标题 with spaces"))


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_sha256sum_accepts_the_checksums(site):
    done = subprocess.run(["sha256sum", "-c", "SHA256SUMS"], cwd=site.path, capture_output=True, encoding="utf-8")

    assert done.returncode == 0
    assert f"{site.entry('one')['page']}: OK" in done.stdout


def test_the_ledger_records_each_build_under_opaque_keys(cli, agent, site):
    key = site.entry("one")["key"]
    first = (site.path / "ledger.jsonl").read_bytes()
    cli.build(agent.save("one", "first", "second"))

    done = cli("remove", "one", "--out", "site")

    ledger = (site.path / "ledger.jsonl").read_bytes()
    changes = [(e["added"], e["changed"], e["removed"]) for e in map(json.loads, ledger.splitlines())]
    assert changes == [([key], [], []), ([], [key], []), ([], [], [key])]
    assert ledger.startswith(first)
    assert b"spaces" not in ledger
    assert head_of(site) in done.stdout


def test_verify_names_changed_missing_and_added_files(cli, site):
    edit(site.page_path("one"))
    site.sidecar_path("one").unlink()
    for name in ("sessions/extra.html", "SHA256SUMS.sig", "sessions/.DS_Store", "Thumbs.db"):
        (site.path / name).write_text("x")

    done = cli("verify", site.path, status=1)

    entry = site.entry("one")
    assert set(done.stdout.splitlines()) == {
        f"changed: {entry['page']}",
        f"missing: {entry['sidecar']}",
        "added: sessions/extra.html",
    }


def test_checksums_redone_by_hand_fail_against_the_ledger_and_stop_builds(cli, agent, site):
    old = hashlib.sha256(site.page_path("one").read_bytes()).hexdigest()
    edit(site.page_path("one"))
    edit(
        site.path / "SHA256SUMS", old.encode(), hashlib.sha256(site.page_path("one").read_bytes()).hexdigest().encode()
    )

    assert "SHA256SUMS" in cli("build", agent.save("two", "second"), "--out", "site", status=1).stderr
    assert "SHA256SUMS" in cli("build", site.path, "--out", "team", status=1).stderr
    assert "changed: SHA256SUMS" in cli("verify", site.path, status=1).stdout


@pytest.mark.parametrize(
    "damage", [lambda lines: lines[1:], lambda lines: [lines[0], lines[1].replace(b"20", b"19", 1)]]
)
def test_an_edited_ledger_is_a_broken_chain(cli, agent, site, damage):
    cli.build(agent.save("two", "second"))
    ledger = site.path / "ledger.jsonl"
    ledger.write_bytes(b"".join(damage(ledger.read_bytes().splitlines(keepends=True))))

    assert "broken chain" in cli("verify", site.path, status=1).stdout


def test_a_noted_head_outlasts_builds_but_not_a_site_made_anew(cli, agent, site):
    noted = head_of(site)
    cli.build(agent.save("two", "second"))
    assert "1 build since: 1 added" in cli("verify", site.path, "--head", noted).stdout

    shutil.rmtree(site.path)
    cli.build(agent.path)

    assert "not in ledger.jsonl" in cli("verify", site.path, "--head", noted, status=1).stdout


def test_a_later_build_does_not_bless_an_edited_page_and_force_restores_it(cli, agent, site):
    edit(site.page_path("one"))

    cli.build(agent.save("two", "second"))

    assert cli("verify", site.path, status=1).stdout == f"changed: {site.entry('one')['page']}\n"
    cli.build(agent.path, "--force")
    cli("verify", site.path)
    assert "Forged" not in site.page("one")


def test_an_edited_sidecar_is_neither_rendered_nor_merged(cli, agent, site):
    edit(site.sidecar_path("one"))
    agent.log("one").unlink()

    cli.build(agent.path, "--lang", "zh-CN", status=1)
    merged = cli("build", site.path, "--out", "team", status=1)

    assert "Forged" not in site.page("one")
    assert "not as its site wrote it" in merged.stderr
    assert cli("verify", site.path, status=1).stdout == f"changed: {site.entry('one')['sidecar']}\n"


@pytest.mark.parametrize("lost", ["*.rev1.jsonl", "*spaces.jsonl"])
def test_deleting_a_sidecar_does_not_make_a_build_delete_or_replace_its_page(cli, agent, site, lost):
    cli.build(agent.save("one", "second", title="标题 with spaces"))
    (sidecar,) = site.path.glob(f"sessions/{lost}")
    page = sidecar.with_suffix(".html").read_bytes()
    sidecar.unlink()
    agent.save("one", "third", title="标题 with spaces")

    assert "is missing" in cli("build", agent.path, "--out", "site", "--force", status=1).stderr
    assert sidecar.with_suffix(".html").read_bytes() == page
    cli("verify", site.path, status=1)

    sidecar.with_suffix(".html").unlink()
    assert "Answer to third" in cli.build(agent.path, "--force").page("one")
    cli("verify", site.path)


def test_a_page_that_cannot_be_redacted_again_fails_every_build(cli, agent, site):
    agent.log("one").unlink()
    site.sidecar_path("one").unlink()

    for _ in range(2):
        assert "no tighter redaction" in cli("build", agent.path, "--out", "site", status=1).stderr


def test_a_folder_that_is_no_site_does_not_verify(cli):
    assert "not a Tracefolio site" in cli("verify", cli.home, status=1).stderr


def test_a_build_appends_to_the_ledger_without_reading_its_past(cli, agent, site):
    ledger = site.path / "ledger.jsonl"
    past = b"not read\n" * 1000 + ledger.read_bytes()
    ledger.write_bytes(past + b"\r\n")
    inode = ledger.stat().st_ino

    cli.build(agent.save("two", "second"))

    assert ledger.read_bytes().startswith(past) and ledger.stat().st_ino == inode
    assert "broken chain: ledger.jsonl, line 1" in cli("verify", site.path, status=1).stdout
    ledger.write_bytes(ledger.read_bytes().replace(b"not read\n", b""))
    cli("verify", site.path)


def test_a_ledger_whose_last_entry_was_edited_stops_builds(cli, agent, site):
    edit(site.path / "ledger.jsonl", b'"build":1', b'"build":7')

    assert "broken chain" in cli("build", agent.save("two", "second"), "--out", "site", status=1).stderr


def test_a_backup_made_of_hard_links_is_not_changed_by_the_next_build(cli, agent, site):
    backup = shutil.copytree(site.path, cli.folder / "backup", copy_function=os.link)

    cli.build(agent.save("one", "first", "second"))

    cli("verify", backup)
    cli("verify", site.path)
