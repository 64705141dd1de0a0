"""The model file: a zip of `model.json` and `estimator.skops`. See docs/model-files.md."""

import io
import json
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from sklearn.exceptions import InconsistentVersionWarning

from phonara.errors import PhonaraError
from phonara.files import PathLike, write_atomically
from phonara.models.trained import ModelCard, TrainedModel
from phonara.models.trust import dump_estimator, load_estimator
from phonara.validate.crossval import model_output

FORMAT = "phonara-model"
FORMAT_VERSION = 2
MAX_BYTES = 2**30

_MANIFEST, _ESTIMATOR = "model.json", "estimator.skops"
_PROBES = 5


@dataclass(frozen=True)
class _Manifest:
    format: str
    format_version: int
    card: ModelCard
    probe_rows: list[list[float]]
    probe_outputs: list[float]
    """What the estimator said of made-up rows, to catch a library that would now say otherwise."""


def save_model(model: TrainedModel, path: PathLike, *, trusted: Sequence[str] = ()) -> None:
    """Write a model file, having made sure that it opens again.

    `trusted` names any classes of your own in the estimator, as `module.Class`.
    """
    lows, highs = zip(*((each.low, each.high) for each in model.card.inputs), strict=True)
    rows = np.random.default_rng(0).uniform(lows, highs, size=(_PROBES, len(lows)))
    outputs = model_output(model.estimator, rows)
    manifest = _Manifest(FORMAT, FORMAT_VERSION, model.card, rows.tolist(), outputs.tolist())
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_MANIFEST, TypeAdapter(_Manifest).dump_json(manifest, indent=1))
        archive.writestr(_ESTIMATOR, dump_estimator(model.estimator))
    _open(packed, f"The model for {path}", trusted)
    write_atomically(path, packed.getvalue())


def open_model(path: PathLike, *, trusted: Sequence[str] = ()) -> TrainedModel:
    """Read a model file. No code in it is run."""
    if not Path(path).is_file():
        raise PhonaraError(f"There is no model file {path}. `phonara train` makes one.")
    return _open(Path(path), str(path), trusted)


def _open(file: Path | io.BytesIO, source: str, trusted: Sequence[str]) -> TrainedModel:
    try:
        with _bounded_zip(file, source) as archive:
            text = archive.read(_MANIFEST)
            _check_version(json.loads(text), source)
            manifest = TypeAdapter(_Manifest).validate_json(text)
            stored = archive.read(_ESTIMATOR)
        _bounded_zip(io.BytesIO(stored), source).close()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", InconsistentVersionWarning)  # the probe settles it
            estimator = load_estimator(stored, source, trusted)
        outputs = model_output(estimator, np.array(manifest.probe_rows))
        agrees = np.allclose(outputs, manifest.probe_outputs, rtol=1e-6, atol=1e-9)
    except PhonaraError:
        raise
    except Exception as error:  # damage can surface as nearly any error
        raise PhonaraError(
            f"{source} is damaged, or is not a Phonara model file ({type(error).__name__}). "
            "Copy it again, or make it anew with `phonara train`."
        ) from error
    if not agrees:
        raise PhonaraError(
            f"{source} no longer predicts what it did when it was saved. It was altered, or needs "
            f"scikit-learn {manifest.card.versions.get('scikit-learn')}: install that, or train "
            "again."
        )
    return TrainedModel(manifest.card, estimator)


def _bounded_zip(file: Path | io.BytesIO, source: str) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
        archive.close()
        raise PhonaraError(
            f"{source} unpacks to over {MAX_BYTES // 2**30} GB, the limit for a model."
        )
    return archive


def _check_version(manifest: dict[str, object], source: str) -> None:
    if manifest["format"] != FORMAT:
        raise ValueError("another format")
    if manifest["format_version"] not in range(1, FORMAT_VERSION + 1):
        raise PhonaraError(
            f"{source} has format version {manifest['format_version']!r}, and this Phonara reads "
            f"up to version {FORMAT_VERSION}. Upgrade Phonara."
        )
