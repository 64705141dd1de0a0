"""The main job from end to end, on a simulated cohort."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pandas as pd

from phonara.cohort.simulate import simulate_table
from phonara.errors import PhonaraError
from phonara.files import csv_text, write_atomically
from phonara.models.file import save_model
from phonara.report.evaluation import write_report
from phonara.validate.evaluation import Evaluation
from phonara.workers import Progress
from phonara.workflows.modelling import predict, train


@dataclass(frozen=True, eq=False)
class Demo:
    folder: Path
    evaluation: Evaluation
    predictions: pd.DataFrame


def demo(folder: Path, *, seed: int = 0, jobs: int = 1, progress: Progress | None = None) -> Demo:
    """Write a cohort, a report, a model and predictions for new people into a new folder."""
    folder = _new_folder(folder)
    cohort, newcomers = folder / "simulated-cohort.csv", folder / "simulated-new-people.csv"
    table = simulate_table(people=65, recordings=6, effect=0.75, age_effect=0.05, seed=abs(seed))
    is_new = table["person"] > "SIM060"
    write_atomically(cohort, csv_text(table[~is_new]))
    write_atomically(newcomers, csv_text(table[is_new & (table["day"] == 0)]))

    models = ["linear", "em-pca-svr"]
    model = train(
        cohort, "motor_UPDRS", models=models, repeats=1, seed=seed, jobs=jobs, progress=progress
    )
    assert model.evaluation is not None
    write_report(model.evaluation, folder / "report.html")
    save_model(model, folder / "model.phonara")
    predictions = predict(folder / "model.phonara", newcomers)
    write_atomically(folder / "predictions.csv", csv_text(predictions))
    return Demo(folder, model.evaluation, predictions)


def _new_folder(wanted: Path) -> Path:
    """`wanted`, or wanted-2 and so on if that holds anything: a demo overwrites nothing."""
    wanted = wanted if wanted.name not in ("", "..") else wanted / "phonara-demo"
    names = (wanted.with_name(f"{wanted.name}-{n}") if n > 1 else wanted for n in count(1))
    try:
        folder = next(f for f in names if not f.exists() or (f.is_dir() and not any(f.iterdir())))
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PhonaraError(
            f"Cannot make {wanted}: {error.strerror}. Choose another with -o."
        ) from None
    return folder
