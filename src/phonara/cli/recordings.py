"""Commands about recordings."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import phonara
from phonara.cli.options import CsvOutput, Jobs, Json, People, Report, read_options, with_options
from phonara.cli.terminal import progress_bar, show_csv, show_findings, show_json, show_table, tell
from phonara.cohort.options import ReadOptions
from phonara.files import check_outputs
from phonara.prose import count
from phonara.voice.collection import find_recordings
from phonara.voice.glossary import CLASSIC, EXTENDED, TABLES_ONLY

if TYPE_CHECKING:
    from phonara.workflows.measuring import Measurements

_MOST_REJECTIONS_SHOWN = 20


@with_options(reading=read_options)
def measure(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Recordings, or folders of them.")
    ],
    reading: ReadOptions,
    people: People = None,
    output: CsvOutput = None,
    report: Report = None,
    classic: Annotated[
        bool, Option("--classic", help="Only the 19 classic measures; quicker.")
    ] = False,
    jobs: Jobs = -1,
) -> None:
    """Turn recordings of sustained vowels into a table of measures."""
    check_outputs([output, report], [people, *(each.path for each in find_recordings(paths))])
    with progress_bar() as progress:
        result = phonara.measure(
            paths,
            people=people,
            output=output,
            classic=classic,
            jobs=jobs,
            progress=progress,
            **asdict(reading),
        )
        if report:
            result.write_report(report, jobs=jobs, progress=progress)
    if output is None:
        show_csv(result.table)
    tell_measurements(result)
    for path in filter(None, (output, report)):
        tell(f"Wrote {path}")


def tell_measurements(result: "Measurements") -> None:
    table = result.table
    rejected = table[table["quality"] != "ok"]
    tell(f"Measured {len(table) - len(rejected):,} of {count(len(table), 'recording')}.", "bold")
    for row in rejected[:_MOST_REJECTIONS_SHOWN].itertuples():
        tell(f"  {row.file}: {row.reason}", "yellow")
    if len(rejected) > _MOST_REJECTIONS_SHOWN:
        tell(
            f"  and {len(rejected) - _MOST_REJECTIONS_SHOWN:,} more: see the reason column.",
            "yellow",
        )
    show_findings(result.findings, stderr=True)


def measures(json: Json = False) -> None:
    """List the voice measures, with their units and the public tables' names for them."""
    sets = {"classic": CLASSIC, "extended": EXTENDED, "tables only": TABLES_ONLY}
    described = [
        {
            "name": each.name,
            "unit": each.unit,
            "meaning": each.meaning,
            "aliases": each.aliases,
            "set": its_set,
        }
        for its_set, members in sets.items()
        for each in members
    ]
    if json:
        show_json(described)
    else:
        titles = ("name", "unit", "set", "meaning")
        show_table(titles, ([each[title] for title in titles] for each in described))
