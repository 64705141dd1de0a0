"""The study as a whole: its consent text, its exports and its backup."""

from datetime import date

from fastapi import Request, Response

from phonara.clinic import study
from phonara.core.files import write_atomically
from phonara.web.forms import Done, staff_router
from phonara.web.site import By, CurrentSite, FormText, TemporaryFileResponse, found, page
from phonara.workflows.clinic import EXPORTS, export

router = staff_router()


@router.get("/study")
def study_page(request: Request, site: CurrentSite) -> Response:
    with site.store.reading() as connection:
        return page(
            request, "study.html", wording=study.consent_wording(connection), model=site.model
        )


@router.post("/study/consent")
def set_consent(site: CurrentSite, by: By, wording: FormText = "") -> Response:
    with site.store.writing() as connection:
        study.set_consent_wording(connection, wording, by)
    return Done("/study", "The consent text is saved.")


# Posted, so that another site cannot make a signed-in browser save the study's data.
@router.post("/export/{kind}")
def download(site: CurrentSite, kind: str) -> Response:
    name = found(EXPORTS.get(kind))
    return TemporaryFileResponse(
        site.store,
        lambda path: write_atomically(path, export(site.store, kind, site.model), private=True),
        filename=name,
        media_type="application/fhir+json" if kind == "fhir" else "text/csv",
    )


@router.post("/backup")
def backup(site: CurrentSite) -> Response:
    return TemporaryFileResponse(
        site.store,
        site.store.back_up,
        filename=f"phonara-{date.today()}.backup",
        media_type="application/octet-stream",
    )
