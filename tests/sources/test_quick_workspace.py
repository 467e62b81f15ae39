"""The files around a Quick database: which are shown, and which stay closed."""

import base64
import hashlib
import os
from pathlib import Path

import pytest

from tests.builders import quick
from tests.builders.quick import answered

SECRET = "ghp_" + "q7Lm2Xv9" * 4 + "Tz3k"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)
FILES = {
    "artifacts/charts/plot.png": PNG,
    "artifacts/notes.md": f"备注 {SECRET}".encode(),
    "artifacts/disguised.png": f"only text {SECRET}".encode(),
    "artifacts/long.csv": b"1,2,3\n" * 50_000,
    "artifacts/report.pdf": b"%PDF-1.4 plain ASCII",
    "attached_files/gbk.txt": "季度回顾".encode("gbk"),
    "attached_files/key.txt": SECRET.encode(),
    "attached_files/mail.eml": b"Content-Transfer-Encoding: base64\n\nc2VjcmV0",
}
MASKED = ("artifacts/notes.md", "artifacts/disguised.png", "attached_files/key.txt")
DOCUMENTS = ("artifacts/report.pdf", "attached_files/gbk.txt", "attached_files/mail.eml")
WATCH_OPENS = """import os, sys
log = os.open(os.environ["OPENED"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
sys.addaudithook(lambda event, args: event in ("open", "sqlite3.connect") and os.write(log, f"{args[0]}\\n".encode()))
"""


def workspace(site, session_id="one"):
    files = site.sidecar(session_id)[0]["session"].get("files", [])
    return {f"{file['facts']['folder']}/{file['filename']}": file for file in files}


def digest(name):
    return hashlib.sha256(FILES[name]).hexdigest()


def content(file):
    return base64.b64decode(file.get("data", ""))


@pytest.fixture(scope="module")
def site(module_cli):
    one = answered("one")
    one.files = dict(FILES)
    one.user("See this", {name: FILES[f"attached_files/{name}"] for name in ("gbk.txt", "key.txt")})
    one.event("message_user", attachments=[{"name": "inline.pdf", "data": base64.b64encode(b"%PDF-inline").decode()}])
    quick.save(module_cli.home, [one])
    return module_cli.build()


def test_every_file_is_listed_with_its_size_and_digest(site):
    listed = {name: (file["facts"]["size"], file["facts"].get("sha256")) for name, file in workspace(site).items()}
    assert listed.keys() == FILES.keys()
    assert all(listed[name] == (len(FILES[name]), digest(name)) for name in FILES if name not in MASKED)


def test_no_digest_is_published_that_would_confirm_a_guess_at_a_secret(site):
    output = b"".join(site.files().values())
    assert [name for name in MASKED if digest(name).encode() in output] == []


def test_images_and_small_text_are_embedded_and_text_is_redacted_whatever_its_name(site):
    files = workspace(site)
    assert content(files["artifacts/charts/plot.png"]) == PNG
    assert content(files["artifacts/notes.md"]).startswith("备注 [masked-".encode())
    assert content(files["artifacts/disguised.png"]).startswith(b"only text [masked-")
    assert not content(files["artifacts/long.csv"])


def test_documents_are_copied_only_on_request(site, module_cli):
    assert [content(workspace(site)[name]) for name in DOCUMENTS] == [b""] * len(DOCUMENTS)
    assert base64.b64encode(b"%PDF-inline") not in site.sidecar_path("one").read_bytes()
    copied = workspace(module_cli.build("--documents", out="with-documents"))
    assert [content(copied[name]) for name in DOCUMENTS] == [FILES[name] for name in DOCUMENTS]


def test_a_prompt_names_its_attachment(site):
    attached = site.parts("one", "file")[0]
    assert (attached["filename"], attached["facts"]["size"]) == ("gbk.txt", 8)


def test_search_finds_text_that_is_only_in_a_file_name(site, module_cli):
    assert [entry["id"] for entry in module_cli.json("list", "--grep", "report.pdf")] == ["one"]


def test_a_new_artifact_is_picked_up_though_the_database_is_unchanged(cli):
    database = quick.save(cli.home, [answered("one")])
    cli.build()
    artifacts = database.parent / "one" / "workspace" / "artifacts"
    artifacts.mkdir(parents=True)
    (artifacts / "late.md").write_bytes(b"late")
    assert list(workspace(cli.build())) == ["artifacts/late.md"]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_no_link_or_id_leads_out_of_the_workspace(cli):
    outside = cli.folder / "outside"
    (outside / "workspace" / "artifacts").mkdir(parents=True)
    private = outside / "workspace" / "artifacts" / "private.txt"
    private.write_bytes(b"private")
    one = answered("one")
    one.files = {"artifacts/own.txt": b"own", "tools/cache.json": b"{}"}
    ways_out = [answered("linked"), answered(str(outside)), answered("../../../../../outside")]
    sessions = quick.save(cli.home, [one, *ways_out]).parent
    own = sessions / "one" / "workspace"
    (own / "artifacts" / "file.txt").symlink_to(private)
    (own / "artifacts" / "folder").symlink_to(outside)
    (own / "artifacts" / "cache.json").symlink_to(own / "tools" / "cache.json")
    (own / "attached_files").symlink_to(private.parent)
    (sessions / "linked").symlink_to(outside)
    os.mkfifo(own / "artifacts" / "pipe")
    site = cli.build()
    assert len(site.entries) == 4
    assert [name for entry in site.entries for name in workspace(site, entry["id"])] == [
        "artifacts/own.txt",
        "tools/cache.json",
    ]


@pytest.mark.parametrize("named", ["", ".", ".quickwork/profiles", f".quickwork/profiles/{quick.PROFILE}/sessions"])
def test_configuration_and_caches_are_never_opened_and_metrics_only_once(cli, named):
    one = answered("one")
    one.files = {"artifacts/own.txt": b"own", "tools/mail/cache.json": b"{}", "tmp/terms.json": b"{}"}
    base = quick.save(cli.home, [one, answered("two")]).parent.parent
    private = ("agents.json", "mcp_config.json", "mcp_config.json.legacy.bak", "device_configuration_id")
    for folder in (base, base.parent.parent, base.with_name("in-the-cloud")):
        for name in (*private, "knowledge_storage/knowledge_v1.db", "eventlog/log.jsonl", "slack_cache/c.json"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(b"{}")
    (cli.folder / "sitecustomize.py").write_text(WATCH_OPENS)
    log = cli.folder / "opened"

    cli.build(*[cli.home / named] if named else [], env={"PYTHONPATH": str(cli.folder), "OPENED": str(log)})

    opened = [Path(line.partition("?")[0]).name for line in log.read_text().splitlines() if ".quickwork" in line]
    assert set(opened) == {"profiles.json", "sessions.db", "metrics-2026-09-16.jsonl", "own.txt"}
    assert opened.count("metrics-2026-09-16.jsonl") == 1


def test_scratch_files_and_caches_are_listed_by_name_alone(cli):
    one = answered("one")
    one.files = {"tmp/terms.json": b"scratch-content", "tools/mail/cache.json": b"cached-content"}
    quick.save(cli.home, [one])

    site = cli.build()

    files = workspace(site, "one")
    assert list(files) == ["tmp/terms.json", "tools/mail/cache.json"]
    assert not any(file.get("data") or file.get("sha256") for file in files.values())
    assert "mail/cache.json" in site.page("one")
