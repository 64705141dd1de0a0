"""The study as a whole: its consent text, its exports and its backup."""

from datetime import date
from pathlib import PurePath

from fastapi import Request, Response

from phonara.clinic import study
from phonara.web.forms import Done, staff_router
from phonara.web.routes.settings import settings_section
from phonara.web.site import By, CurrentSite, FormText, TemporaryFileResponse, found, page
from phonara.workflows.clinic import EXPORTS, back_up, save_export
from phonara.workflows.remeasuring import Backlog

router = staff_router()

_MEDIA_TYPES = {
    ".csv": "text/csv",
    ".json": "application/fhir+json",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".zip": "application/zip",
}


@router.get("/study")
def study_page(request: Request, site: CurrentSite) -> Response:
    with site.store.reading() as connection:
        return page(
            request,
            "study.html",
            wording=study.consent_wording(connection),
            model=site.model,
            backlog=Backlog.of(site.store),
            remeasuring=site.remeasuring,
            **settings_section(connection),
        )


@router.post("/study/consent")
def set_consent(site: CurrentSite, by: By, wording: FormText = "") -> Response:
    with site.store.writing() as connection:
        study.set_consent_wording(connection, wording, by)
    return Done("/study", "The consent text is saved.")


@router.post("/study/remeasure")
def remeasure(site: CurrentSite, by: By) -> Response:
    site.remeasuring.start(site.store, site.pool, by)
    return Done("/study", "Measuring again has started. You can leave this page.")


# Posted, so that another site cannot make a signed-in browser save the study's data.
@router.post("/export/{kind}")
def download(site: CurrentSite, by: By, kind: str) -> Response:
    name = found(EXPORTS.get(kind))
    ending, run = PurePath(name).suffix, site.pool.in_turn
    return TemporaryFileResponse(
        site.store,
        lambda path: save_export(site.store, kind, path, by, run, site.model, ending),
        filename=name,
        media_type=_MEDIA_TYPES[ending],
    )


@router.post("/backup")
def backup(site: CurrentSite, by: By) -> Response:
    return TemporaryFileResponse(
        site.store,
        lambda path: back_up(site.store, path, by),
        filename=f"phonara-{date.today()}.backup",
        media_type="application/octet-stream",
    )
