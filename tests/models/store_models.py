"""Add a folder of stored models, trained on simulated data by the Phonara that is imported.

    python tests/models/store_models.py tests/models/stored/NEW_FOLDER [MODEL...]

It never writes to a folder that exists.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import phonara
from phonara import simulate
from phonara.models.card import ModelCard
from phonara.models.catalogue import CATALOGUE

TARGETS = {"regression": "motor_UPDRS", "classification": "group"}
TARGETS |= {"classes": "dx", "stages": "stage"}
MEASURES = ["jitter_local", "shimmer_local", "nhr", "hnr", "rpde", "dfa", "ppe"]
TRAINING_ROWS = 60


def tables():
    """Training rows; and new ones, some with gaps, far values or another recipe."""
    table = simulate(people=25, recordings=3, effect=0.9, seed=3).table
    table = table[["person", "simulated", "group", "motor_UPDRS", *MEASURES]]
    third = pd.qcut(table.groupby("person")["motor_UPDRS"].transform("mean"), 3, labels=False)
    dx, stage = np.array(["HC", "RBD", "PD"])[third], np.array([1, 2, 2.5])[third]
    table = table.assign(recipe="phonara-voice-1", dx=dx, stage=stage)
    known, new = table[:TRAINING_ROWS].copy(), table[TRAINING_ROWS:].reset_index(drop=True)
    known.loc[[4, 31], "dfa"] = np.nan
    new.loc[1, "hnr"] = np.nan
    new.loc[4, ["rpde", "jitter_local"]] = np.nan
    new.loc[7, MEASURES[:4]] = np.nan
    new.loc[10, "jitter_local"] = 0.05
    new.loc[13, "recipe"] = "another-program"
    return known, new


def choices():
    sys.path.insert(0, str(Path(__file__).parent / "stored"))
    from simulated_lab import ShrunkenMeans

    return [
        *((name, task, name) for name, model in CATALOGUE.items() for task in model.kinds),
        *(
            (name, "classes", name)
            for name, model in CATALOGUE.items()
            if "classification" in model.kinds
        ),
        *((name, "stages", name) for name in CATALOGUE),
        ("own-ridge", "regression", make_pipeline(StandardScaler(), RidgeCV())),
        ("own-ridge", "stages", make_pipeline(StandardScaler(), RidgeCV())),
        (
            "own-frame",
            "classes",
            make_pipeline(
                make_column_transformer((StandardScaler(), ["hnr", "ppe"])), LogisticRegression()
            ),
        ),
        ("own-trees", "classification", ExtraTreesClassifier(5, max_depth=3)),
        ("own-class", "classification", ShrunkenMeans()),
    ]


def store(folder, names):
    folder.mkdir()
    known, new = tables()
    new.to_csv(folder / "simulated-rows.csv", index=False)
    cards, said = [], {}
    for name, task, choice in choices():
        if names and name not in names:
            continue
        path, trusted = folder / f"{name}-{task}.phonara", ["simulated_lab.ShrunkenMeans"]
        how = {"kind": "stages" if task == "stages" else None, "as_frame": name == "own-frame"}
        model = phonara.train(
            known, TARGETS[task], models={name: choice}, folds=2, repeats=1, **how
        )
        phonara.save_model(model, path, trusted=trusted)
        opened = phonara.open_model(path, trusted=trusted)
        card = TypeAdapter(ModelCard).dump_python(opened.card, mode="json")
        cards.append(json.dumps({"model": path.stem, "card": card}) + "\n")
        for extrapolate in (False, True):
            table = phonara.predict(opened, folder / "simulated-rows.csv", extrapolate=extrapolate)
            # The verdict is in the card, and only rows with a reason can gain a number.
            table = table[table["reason"] != ""] if extrapolate else table
            said[path.stem, extrapolate] = table.drop(columns="verdict")
    (folder / "cards.jsonl").write_text("".join(cards))
    predictions = pd.concat(said, names=["model", "extrapolate"]).droplevel(2)
    predictions.to_csv(folder / "predictions.csv")


if __name__ == "__main__":
    store(Path(sys.argv[1]), sys.argv[2:])
