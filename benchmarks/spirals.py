"""The real spirals of NewHandPD: how many are measured, and what their measures are worth.

python benchmarks/spirals.py [--report HTML]
"""

import argparse
import os
from pathlib import Path

import pandas as pd

import phonara
from phonara.core.prose import interval
from phonara.tasks.tracing import Tracing

MEASURE_NAMES = [each.name for each in Tracing.measures]
# HandPD's columns of the same kinds, in the same order. It has none for the last.
HANDPD = (
    *("RMS", "MAX_BETWEEN_ET_HT", "MIN_BETWEEN_ET_HT", "STD_DEVIATION_ET_HT", "MRT", "MAX_HT"),
    *("MIN_HT", "STD_HT", "CHANGES_FROM_NEGATIVE_TO_POSITIVE_BETWEEN_ET_HT"),
)
SIZE = ["width_px", "height_px", "file_kb"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report")
    report = parser.parse_args().report
    published = phonara.load("newhandpd-spiral")
    result = phonara.measure(Path(os.environ["PHONARA_DATA"]) / "newhandpd/images", jobs=-1)
    if report:
        result.write_report(report, jobs=-1)
    table = result.table
    print(f"Measured {(table['quality'] == 'ok').sum()} of {len(table)}")
    print(table["flags"].str.split().explode().value_counts().to_string())

    # The published table names some pictures wrongly, so they are joined by exam.
    exams = published.table.assign(
        exam=published.table["_ID_EXAM"].astype(str).str.upper(),
        person=published.person,
        sex=published.sex,
    ).groupby("exam")
    exam = table["file"].str.extract(r"-(\w+)\.")[0].str.upper()
    known = exams[["person", "status", published.column("age"), "sex"]].first()
    table = pd.concat([table, known.reindex(exam).reset_index(drop=True)], axis=1)
    about = [*known.columns, "quality"]

    for name, columns in {"Our measures": MEASURE_NAMES, "Picture size": SIZE}.items():
        cohort = phonara.read(table[[*about, *columns]], roles=dict.fromkeys(columns, "measure"))
        scored = phonara.evaluate(cohort, "status", models="linear", jobs=-1)
        print(f"{name}: AUC {interval(scored.models['linear'].scores['auc'])}. {scored.verdict}")
    print(f"Age and sex: AUC {interval(scored.models['demographics'].scores['auc'])}")
    print(f"{len(scored.study.y)} pictures of {scored.study.people} people")

    ours = table.groupby(exam)[list(MEASURE_NAMES)].mean()
    for name, theirs in zip(MEASURE_NAMES[:-1], HANDPD, strict=True):
        likeness = ours[name].corr(exams[theirs].mean(), method="spearman")
        print(f"{name} against {theirs}, by exam: Spearman {likeness:.2f}")


if __name__ == "__main__":
    main()
