"""Diagnosis from real vowels, within each cohort and across the two, beside what is not the voice.

python benchmarks/vowel_cohorts.py
"""

import os
from pathlib import Path

import phonara
from phonara.core.prose import interval
from phonara.tasks.vowel_measures import CLASSIC

CONDITIONS = ["duration_s", "level_db", "noise_db", "sample_rate"]


def auc(tables, trained, tested, columns=None):
    """Of the `linear` model, and of age and sex."""
    cohorts = [tables[trained], tables[tested]]
    if columns:
        roles = dict.fromkeys(columns, "measure")
        cohorts = [
            phonara.read(t[["id", "group", "quality", *columns]], roles=roles) for t in cohorts
        ]
    test = None if trained == tested else cohorts[1]
    result = phonara.evaluate(cohorts[0], "group", models="linear", test=test, jobs=-1)
    return {name: interval(model.scores["auc"]) for name, model in result.models.items()}


def main():
    tables = {}
    for name in ("uams", "italian", "minsk-als"):
        folder = Path(os.environ["PHONARA_DATA"]) / name
        table = tables[name] = phonara.measure(folder, people=folder / "people.csv", jobs=-1).table
        measured = (table["quality"] == "ok").groupby(table["group"]).agg(["sum", "size"])
        flags = table["flags"].dropna().str.split().explode().value_counts().to_dict()
        print(name, [f"{group} {ok} of {of}" for group, ok, of in measured.itertuples()], flags)
    print("| trained on | tested on | classic measures | all measures | age and sex | conditions |")
    for trained in ("uams", "italian"):
        for tested in ("uams", "italian"):
            everything = auc(tables, trained, tested)
            classic = auc(tables, trained, tested, [each.name for each in CLASSIC])["linear"]
            conditions = auc(tables, trained, tested, CONDITIONS)["linear"]
            cells = (
                trained,
                tested,
                classic,
                everything["linear"],
                everything["demographics"],
                conditions,
            )
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
