"""The store's tables as a FHIR R4 bundle.

LOINC has a code for the UPDRS panel and none for these scores or measures, so the codes are local.
"""

import json
import uuid
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import pandas as pd

from phonara.cohort.scales import SCALES
from phonara.tasks.vowel import TASK as VOWEL
from phonara.tracking.timelines import is_own_recipe

Resource = dict[str, Any]

_CODES = "urn:phonara:code"
_UCUM = {"Hz": "Hz", "s": "s", "dB": "dB", "fraction": "1"}
_BY_CLASS = {"probability": "Probability of", "prevalence": "Prevalence assumed of"}
_TEST_DATA = {
    "system": "http://terminology.hl7.org/CodeSystem/v3-ActReason",
    "code": "HTEST",
    "display": "test health data",
}


def bundle_text(
    patients: pd.DataFrame,
    visits: pd.DataFrame,
    recordings: pd.DataFrame,
    estimates: pd.DataFrame | None = None,
) -> Iterator[str]:
    """The bundle's JSON, a piece at a time. `estimates` has a model's for each recording."""
    namespace = uuid.uuid4()

    def full_url(key: str) -> str:
        return uuid.uuid5(namespace, key).urn

    simulated = set(patients.loc[patients["is_simulated"].astype(bool), "code"])

    def entry(key: str, code: str, resource: Resource) -> str:
        if resource["resourceType"] != "Patient":
            resource["subject"] = {"reference": full_url(f"patient {code}")}
        if code in simulated:
            resource["meta"] = {"security": [_TEST_DATA]}
        return json.dumps({"fullUrl": full_url(key), "resource": resource}, allow_nan=False)

    def entries() -> Iterator[str]:
        for row in patients.itertuples():
            yield entry(f"patient {row.code}", row.code, _patient(row))
        for row in visits.itertuples():
            yield entry(f"visit {row.id}", row.code, _visit(row))
        for number, cells in zip(
            recordings.index, recordings.itertuples(index=False, name=None), strict=True
        ):
            own = {
                name: cell
                for name, cell in zip(recordings.columns, cells, strict=True)
                if pd.notna(cell)
            }
            if own["quality"] == "ok":
                yield entry(f"recording {number}", own["person"], _recording(own))
            if estimates is not None and pd.notna(
                (estimate := estimates.loc[number])["prediction"]
            ):
                source = {"derivedFrom": [{"reference": full_url(f"recording {number}")}]}
                yield entry(f"estimate {number}", own["person"], _estimate(own, estimate) | source)

    head = {"resourceType": "Bundle", "type": "collection", "timestamp": _instant(datetime.now())}
    yield json.dumps(head)[:-1]
    for place, text in enumerate(entries()):
        yield (",\n" if place else ', "entry": [\n') + text
    yield "\n]}" if len(patients) else "}"


def _instant(moment: datetime) -> str:
    return moment.astimezone().isoformat(timespec="seconds")


def _concept(code: str, text: str) -> Resource:
    return {"coding": [{"system": _CODES, "code": code, "display": text}], "text": text}


def _quantity(value: float, unit: str) -> Resource:
    return {"value": float(value), "system": "http://unitsofmeasure.org", "code": unit}


def _patient(row: Any) -> Resource:
    patient: Resource = {
        "resourceType": "Patient",
        "identifier": [{"system": "urn:phonara:study-code", "value": row.code}],
    }
    if pd.notna(row.sex):
        patient["gender"] = row.sex
    if pd.notna(row.birth_year):
        patient["birthDate"] = str(int(row.birth_year))
    return patient


def _observation(status: str, code: Resource, when: str, *components: Resource) -> Resource:
    observation: Resource = {
        "resourceType": "Observation",
        "status": status,
        "code": code,
        "effectiveDateTime": when,
    }
    return observation | ({"component": list(components)} if components else {})


def _medication(state: str) -> Resource:
    return {"code": _concept("medication-state", "State of medication"), "valueString": state}


def _visit(row: Any) -> Resource:
    code = _concept(row.scale, SCALES[row.scale].title)
    observation = _observation(
        "preliminary" if row.is_approximate else "final",
        code,
        str(row.day),
        _medication(row.medication),
    )
    if row.is_approximate:
        observation["note"] = [
            {"text": "Approximate: read from scores interpolated between visits."}
        ]
    return observation | {"valueQuantity": _quantity(row.score, "{score}")}


def _recording(row: dict[str, Any]) -> Resource:
    # Another recipe's units are not known: tables give jitter as a fraction or as percent.
    is_ours = is_own_recipe(row.get("recipe"))
    measures = [
        {
            "code": _concept(each.name, each.meaning),
            "valueQuantity": _quantity(row[each.name], _UCUM[each.unit])
            if is_ours and each.unit in _UCUM
            else {"value": row[each.name]},
        }
        for each in VOWEL.known_measures
        if each.name in row and not each.opt_in  # it would lack the flag that qualifies it
    ]
    code, when = (
        _concept("sustained-vowel", "Measures of a sustained vowel"),
        _instant(row["recorded_at"].to_pydatetime()),
    )
    return _observation("final", code, when, _medication(row["medication"]), *measures) | {
        "method": {"text": row.get("recipe", "imported")}
    }


def _value(value: str | float) -> Resource:
    is_label = isinstance(value, str)
    return {"valueString": value} if is_label else {"valueQuantity": {"value": float(value)}}


def _estimate(row: dict[str, Any], estimate: pd.Series) -> Resource:
    code = _concept(
        "estimate", f"Estimate of {estimate['target']} from voice, not a clinical finding"
    )
    titles = {
        "low": "Lower end of the 90% interval",
        "high": "Upper end of the 90% interval",
        "probability": f"Probability of {estimate.get('positive', 'the estimate')}",
        "prevalence": "Prevalence assumed",
    }
    for name in estimate.index:
        what, _, label = name.partition("_")
        if label and what in _BY_CLASS:
            titles[name] = f"{_BY_CLASS[what]} {label}"
    parts = [
        {"code": _concept(" ".join(name.split()), text)} | _value(estimate[name])
        for name, text in titles.items()
        if name in estimate
    ]
    observation = _observation(
        "preliminary", code, _instant(row["recorded_at"].to_pydatetime()), *parts
    )
    return observation | _value(estimate["prediction"]) | {"note": [{"text": estimate["verdict"]}]}
