import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

import click

from benchmarks import growth, pages, peers, release
from benchmarks.measure import Failure
from benchmarks.programs import CHECKOUT
from benchmarks.suite import Settings, Skipped, hardware, table_row

SUITES = {
    "peers": peers.SUITE,
    "release": release.SUITE,
    "commands": growth.COMMANDS_SUITE,
    "sources": growth.SOURCES_SUITE,
    "pages": pages.SUITE,
}
_WORK = CHECKOUT / "tmp" / "benchmarks"
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("name", type=click.Choice(list(SUITES)), default="peers")
@click.argument("patterns", metavar="[CASE]...", nargs=-1)
@click.option("--work", type=click.Path(file_okay=False, path_type=Path), default=_WORK, help="Keeps peers and stores.")
@click.option("--runs", type=click.IntRange(1), help="Timed runs of each job. The default is by suite.")
@click.option("--size", type=click.FloatRange(0, min_open=True), default=1.0, help="Scales every input, as in 0.1.")
@click.option("--real", type=_FOLDER, help="Real Claude Code sessions, in a folder laid out as ~/.claude.")
@click.option("--list", "only_list", is_flag=True, help="Name the cases and stop.")
def main(name, patterns, work, runs, size, real, only_list):
    """Time a suite and print a Markdown table. A CASE is a name or a pattern, such as 'cold-*'.

    peers: against other exporters. release: against release 0.1.0, partly on very large stores. commands, sources:
    each at two sizes. pages: a long page and a large index in Chromium.
    """
    suite = SUITES[name]
    for pattern in patterns:
        if not any(fnmatchcase(case, pattern) for case in suite.cases):
            raise click.UsageError(f"no case of {name} matches {pattern!r}; --list names them")
    cases = [case for case in suite.cases if any(fnmatchcase(case, pattern) for pattern in patterns or ["*"])]
    if only_list:
        click.echo("\n".join(cases))
        return
    if real and not any(real.glob("projects/*/*.jsonl")):
        raise click.UsageError(f"{real} has no logs in projects/*/")
    work.mkdir(parents=True, exist_ok=True)
    settings = Settings(work.resolve(), runs or suite.runs, size, real)
    click.echo(f"{hardware()}. Median wall time of {settings.runs}, with the range.\n")
    if size != 1:
        click.echo(f"Inputs are scaled by {size:g}; the goals are for their full size.\n")
    click.echo(table_row(suite.columns) + "\n" + table_row("---" for _ in suite.columns))
    sys.exit(sum(not _run_case(suite, case, settings) for case in cases) > 0)


def _run_case(suite, case, settings):
    with tempfile.TemporaryDirectory(prefix="run-", dir=settings.work) as folder:
        try:
            for row in suite.cases[case](settings, Path(folder)):
                click.echo(table_row(row))
        except Skipped as reason:
            click.echo(f"{case}: skipped, {reason}", err=True)
        except Failure as failure:
            click.echo(f"{case}: {failure}", err=True)
            click.echo(table_row([case, "**failed**", *["–"] * (len(suite.columns) - 2)]))
            return False
    return True


main()
