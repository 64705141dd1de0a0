"""What the command line and the web app both do with a store."""

from collections.abc import Iterator

import pandas as pd

from phonara.clinic import exporting
from phonara.clinic.cohorts import recording_cohort
from phonara.clinic.database import Store
from phonara.core.errors import PhonaraError
from phonara.core.files import csv_text
from phonara.core.prose import listing
from phonara.core.spelling import command
from phonara.models.predicting import predict_cohort
from phonara.models.trained import TrainedModel
from phonara.report.fhir import bundle_text
from phonara.tasks import find_measure
from phonara.tasks.vowel import TASK as VOWEL

EXPORTS = {"recordings": "recordings.csv", "visits": "visits.csv", "fhir": "bundle.json"}


def export(store: Store, kind: str, model: TrainedModel | None = None) -> Iterator[str]:
    """The text of one of `EXPORTS`, in pieces. With a model, the bundle has its estimates too."""
    with store.reading() as connection:
        if kind == "visits":
            return iter([csv_text(exporting.visit_export(connection))])
        recordings = exporting.recording_export(connection)
        patients, visits = exporting.patient_table(connection), exporting.visit_entries(connection)
    if kind == "recordings":
        return iter([csv_text(recordings)])
    return bundle_text(
        patients,
        visits,
        recordings,
        estimate(model, recordings) if model and len(recordings) else None,
    )


def check_model_inputs(model: TrainedModel) -> None:
    needed = [each.name for each in model.card.inputs if each.kind == "measure"]
    if beyond := [name for name in needed if find_measure(name) not in VOWEL.measures]:
        raise PhonaraError(
            f"This model needs {listing(beyond)}, which Phonara cannot measure from audio. Train "
            f"it on a table from {command('measure')} or from the store's export."
        )


def estimate(model: TrainedModel, recordings: pd.DataFrame) -> pd.DataFrame:
    """The model's answer for each row of `exporting.recording_table`."""
    answers = predict_cohort(model, recording_cohort(recordings))
    return answers.set_index(recordings.index).assign(target=model.card.outcome.title)
