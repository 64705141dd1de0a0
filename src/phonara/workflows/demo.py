"""The main job from end to end, from the voices of a simulated cohort."""

from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from phonara.cohort.simulate_voices import simulate_voices
from phonara.core.errors import PhonaraError
from phonara.core.files import csv_text, write_atomically
from phonara.core.workers import Progress
from phonara.models.file import save_model
from phonara.report.writing import write_report
from phonara.validate.evaluation import Evaluation
from phonara.workflows.measuring import measure
from phonara.workflows.modelling import predict, train

_PEOPLE, _NEW_PEOPLE = 50, 3


@dataclass(frozen=True, eq=False)
class Demo:
    folder: Path
    evaluation: Evaluation
    predictions: pd.DataFrame


def demo(folder: Path, *, seed: int = 0, jobs: int = 1, progress: Progress | None = None) -> Demo:
    """Write recordings, measures, a report, a model and predictions into a new folder."""
    folder = _new_folder(folder)
    working: dict[str, Any] = {"jobs": jobs, "progress": progress}
    voices, newcomers = folder / "simulated-voices", folder / "simulated-new-people"
    for each in (voices, newcomers):
        each.mkdir()
    sheet = simulate_voices(voices, people=_PEOPLE + _NEW_PEOPLE, recordings=2, seed=abs(seed))
    for name in sheet["file"][2 * _PEOPLE :]:
        (voices / name).rename(newcomers / name)
    write_atomically(voices / "people.csv", csv_text(sheet[: 2 * _PEOPLE]))

    table = folder / "simulated-measures.csv"
    measure(voices, people=voices / "people.csv", output=table, classic=True, **working)
    model = train(
        table,
        "motor_UPDRS",
        models=["linear", "em-pca-svr"],
        folds=5,
        repeats=1,
        seed=seed,
        **working,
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
