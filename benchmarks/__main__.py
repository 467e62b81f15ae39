import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

import click

from benchmarks import pages, peers, scale, wide
from benchmarks.measure import Failure
from benchmarks.suite import Settings, hardware, table_row

SUITES = {"peers": peers.SUITE, "wide": wide.SUITE, "scale": scale.SUITE, "pages": pages.SUITE}
_WORK = Path(__file__).parent.parent / "tmp" / "benchmarks"


@click.command()
@click.argument("name", type=click.Choice(list(SUITES)), default="peers")
@click.argument("patterns", metavar="[CASE]...", nargs=-1)
@click.option("--work", type=click.Path(file_okay=False, path_type=Path), default=_WORK, help="Keeps peers and stores.")
@click.option("--runs", type=click.IntRange(1), help="Timed runs of each job. The default is by suite.")
@click.option("--size", type=click.FloatRange(0, min_open=True), default=1.0, help="Scales every input, as in 0.1.")
@click.option("--seed", default=0, help="Another corpus of the same mix.")
@click.option("--dense", is_flag=True, help="Logs of the same size with more text, and no repeats of it.")
@click.option("--list", "only_list", is_flag=True, help="Name the cases and stop.")
def main(name, patterns, work, runs, size, seed, dense, only_list):
    """Time a suite and print a Markdown table. A CASE is a name or a pattern, such as 'export:*' or '*:dsh'.

    peers: side by side with other exporters, which it installs. wide: every command on every source, at two sizes.
    scale: very large stores, which take about 10 GB of disk. pages: a long page and a large index in Chromium.
    """
    suite = SUITES[name]
    for pattern in patterns:
        if not any(fnmatchcase(case, pattern) for case in suite.cases):
            raise click.UsageError(f"no case of {name} matches {pattern!r}; --list names them")
    cases = [case for case in suite.cases if any(fnmatchcase(case, pattern) for pattern in patterns or ["*"])]
    if only_list:
        click.echo("\n".join(cases))
        return
    work.mkdir(parents=True, exist_ok=True)
    settings = Settings(work.resolve(), runs or suite.runs, size, seed, dense)
    click.echo(f"{hardware()}. Median wall time of {settings.runs}, with the range; peak memory of the process tree.\n")
    if size != 1:
        click.echo(f"Inputs are scaled by {size:g}; the goals are for their full size.\n")
    click.echo(table_row(suite.columns) + "\n" + table_row("---" for _ in suite.columns))
    sys.exit(sum(not _run_case(suite, case, settings) for case in cases) > 0)


def _run_case(suite, case, settings):
    with tempfile.TemporaryDirectory(prefix="run-", dir=settings.work) as folder:
        try:
            for row in suite.cases[case](settings, Path(folder)):
                click.echo(table_row(row))
        except Failure as failure:
            click.echo(f"{case}: {failure}", err=True)
            click.echo(table_row([case, "**failed**", *["–"] * (len(suite.columns) - 2)]))
            return False
    return True


main()
