import pytest

from tests.builders.sidecar import prompt, reply, save
from tests.sharing.exports import Export
from tests.sharing.test_leaving_out import PNG, shell
from tracefolio.model import File

RANDOM = "Xk4" + "pQ9vTz2LmB7wRj5N"
PRIVATE = {
    ("image", "screen.png"),
    ("random", RANDOM),
    ("name", "Helen Okafor"),
    ("name", "Zoltan Varga"),
    ("name", "王建国"),
    ("host", "billing-db.corp"),
    ("host", "jira.acme-shop.com"),
    ("host", "buildbox"),
    ("path", "/srv/payroll"),
    ("path", "D:\\Clients"),
}
HARMLESS = """commit 4f2a9c1e7b3d5f60718293a4b5c6d7e8f9012345 toolu_01T9TADXk4pQ9vTz2LmB7wRj
3f2504e0-4f89-41d3-9a0c-0305e82c3301 getUserAccountBalanceV2 test_cart_total_with_2_discounts 2026-09-16T08-38-00-000Z
threading.local() settings.local.json http://localhost:3000 127.0.0.1 https://docs.python.org/3/ https://github.com/a/b
/srv/shop/cart.py /usr/lib/python3.12/os.py ~/.cache/pip /api/v1/orders Pull Request Internal Server Error"""


@pytest.fixture
def session(cli):
    password = "tq7" + "wzk4hv9xm2"
    asked = f"Helen Okafor gave me {RANDOM} for billing-db.corp, see https://jira.acme-shop.com/X-1 联系人：王建国"
    printed = f"Author: Zoltan Varga\n/srv/payroll/2026/june.csv D:\\Clients\\a.txt\nDB_PASSWORD={password}\n{HARMLESS}"
    answer = reply(shell("show", printed), File("image/png", "screen.png", data=PNG), raw=["http://buildbox:8080/"])
    save(
        cli.home,
        "one",
        prompt(asked),
        answer,
        prompt("Ask Helen Okafor"),
        reply(shell("show", printed.split("\n")[1])),
        directory="/srv/shop",
        title="Billing",
    )
    return ["one", "--db", cli.home]


def test_review_lists_what_is_left_and_then_what_was_masked(cli, session):
    *left, masked = cli.json("review", *session)

    assert {(item["kind"], item["text"]) for item in left} == PRIVATE
    assert {item["state"] for item in left} == {"left"}
    (helen,) = [item for item in left if item["text"] == "Helen Okafor"]
    assert (helen["count"], helen["places"]) == (2, ["r1-1-1", "r2-1-1"])
    assert (masked["state"], masked["text"], masked["places"]) == ("masked", "[masked-password-1]", ["r1-2-1"])
    assert masked["context"] == "DB_PASSWORD=[masked-password-1]"
    assert not (cli.folder / "tmp").exists()


def test_export_ends_with_the_count_and_masking_each_item_leaves_none(cli, session):
    options = ["--no-images", *(f"--mask={text}" for kind, text in PRIVATE if kind != "image")]

    assert f"{len(PRIVATE)} items" in cli("export", *session).stderr.splitlines()[-1]
    assert [item for item in cli.json("review", *session, *options) if item["state"] == "left"] == []


def test_a_path_can_be_masked_as_review_prints_it(cli):
    save(cli.home, "one", prompt("Read /home/zoltanv/payroll/june.csv"), directory="/srv/shop", title="Reading")
    session = ["one", "--db", cli.home]
    (path,) = [item["text"] for item in cli.json("review", *session) if item["kind"] == "path"]

    assert "[masked-user-1]" in path
    assert "payroll" not in Export(cli, *session, "--mask", path).everything


def test_review_says_where_a_dropped_text_still_stands(cli, session):
    printed = cli("review", *session, "--drop", "r1-2-1").stdout

    assert printed.splitlines()[:2] == ["Dropped, but repeated elsewhere (1)", "  r1-2-1  x1  r2-2-1"]


def test_an_export_that_is_long_enough_for_a_second_core_is_whole_and_counted(cli):
    rounds = [(prompt(f"Look at db-{number % 7}.corp"), reply("Done")) for number in range(800)]
    save(cli.home, "one", *(message for pair in rounds for message in pair))

    assert "7 items (7 host)" in cli("export", "one", "--db", cli.home).stderr.splitlines()[-1]
    assert len(cli.json("review", "one", "--db", cli.home)) == 7
    assert next((cli.folder / "tmp").glob("*.jsonl")).read_bytes().count(b"\n") == 1600
