"""The command behind `make bench`."""

import os
import platform

import click

from bench import BenchError, guards, report, sizing, wire
from bench.contenders import CONTENDERS
from bench.programs import need
from bench.race import race
from bench.rows import ROWS

POSITIVE = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.option(
    "--row",
    "-r",
    "row_names",
    multiple=True,
    type=click.Choice([*(row.name for row in ROWS), "guards", "sizing"]),
    help="Run only this row. Repeatable. sizing runs only when named.",
)
@click.option(
    "--contender",
    "-c",
    "contender_names",
    multiple=True,
    type=click.Choice([contender.name for contender in CONTENDERS]),
    help="Run only this contender. Repeatable.",
)
@click.option("--rounds", "-n", default=5, type=POSITIVE, help="Rounds to take the median of.")
@click.option("--seconds", "-s", default=2, type=POSITIVE, help="Length of one turn.")
@click.option("--warm-up", "-w", default=4, type=POSITIVE, help="Seconds of load before the first round.")
@click.option(
    "--revision",
    default=wire.STATELESS,
    type=click.Choice([wire.STATELESS, wire.HANDSHAKE]),
    help="The protocol revision on stdio. HTTP has a row for each.",
)
def main(
    row_names: tuple[str, ...],
    contender_names: tuple[str, ...],
    rounds: int,
    seconds: int,
    warm_up: int,
    revision: str,
) -> None:
    """Race Toolpost against its peers, and print the ratios.

    Example: make bench ARGS="-r async -r http -c toolpost -c typescript -n 3"
    """
    rows = [row for row in ROWS if not row_names or row.name in row_names]
    contenders = [each for each in CONTENDERS if not contender_names or each.name in contender_names]
    try:
        for row in rows:
            for program in row.programs:
                need(program)
        for program in sizing.PROGRAMS if "sizing" in row_names else ():
            need(program)
        for contender in contenders:
            if rows and contender.install:
                contender.install(contender.folder)
        results = [
            (row, race(row, contenders, revision=revision, rounds=rounds, seconds=seconds, warm_up=warm_up))
            for row in rows
        ]
        costs = guards.table(rounds, seconds / 4) if not row_names or "guards" in row_names else ""
        sizes = sizing.table(rounds, seconds) if "sizing" in row_names else ""
    except BenchError as error:
        raise click.ClickException("\n".join([str(error), *getattr(error, "__notes__", [])])) from None
    print(
        f"\nPython {platform.python_version()} on {platform.system()} {platform.machine()}, "
        f"{os.cpu_count()} cores. Medians of {rounds} rounds of {seconds} s; stdio speaks {revision}.\n"
    )
    print(*filter(None, [results and report.table(results), costs, sizes]), sep="\n\n")


if __name__ == "__main__":
    main()
