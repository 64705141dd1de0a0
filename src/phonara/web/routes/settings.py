"""What the study asks of patients, and the rise in each scale that raises an alert."""

from typing import Any

from fastapi import Request, Response
from sqlalchemy import Connection

from phonara.clinic import study
from phonara.clinic.alert_rules import silent_days
from phonara.clinic.alerts import count_alerts
from phonara.clinic.changes import change_threshold
from phonara.cohort.scales import SCALES
from phonara.core.errors import PhonaraError
from phonara.core.prose import count
from phonara.web.forms import Done, check_shown, refusal, staff_router, version
from phonara.web.site import By, CurrentSite, Form, Site, found, number, page

router = staff_router("/study")


def settings_section(connection: Connection) -> dict[str, Any]:
    """What study_settings.html shows on the Study page."""
    return {
        "gap": study.days_between_recordings(connection),
        "silent_days": silent_days(connection),
        "own_thresholds": {name: study.own_threshold(connection, name) for name in SCALES},
    }


@router.get("/schedule")
def schedule_page(request: Request, site: CurrentSite) -> Response:
    return _schedule_page(request, site)


def _schedule_page(request: Request, site: Site, **more: Any) -> Response:
    with site.store.reading() as connection:
        days = study.days_between_recordings(connection)
    more.setdefault("typed", {"days": days, "shown": version(days)})
    return page(request, "schedule_form.html", **more)


@router.post("/schedule")
def set_schedule(request: Request, site: CurrentSite, by: By, typed: Form) -> Response:
    try:
        days = number(typed["days"], "The days between recordings")
        if not days.is_integer():
            raise PhonaraError("Give a whole number of days.")
        with site.store.writing() as connection:
            check_shown(typed, study.days_between_recordings(connection))
            study.set_days_between_recordings(connection, int(days), by)
    except PhonaraError as error:
        return _schedule_page(request, site, **refusal(error, typed))
    return Done("/study", f"The time between recordings is {count(int(days), 'day')}.")


@router.get("/thresholds/{name}")
def threshold_page(request: Request, site: CurrentSite, name: str) -> Response:
    return _threshold_page(request, site, name)


def _threshold_page(request: Request, site: Site, name: str, **more: Any) -> Response:
    with site.store.reading() as connection:
        own = study.own_threshold(connection, name)
    more.setdefault("typed", {"rise": own and f"{own:g}", "shown": version(own)})
    return page(request, "threshold_form.html", scale=found(SCALES.get(name)), **more)


@router.post("/thresholds/{name}")
def set_threshold(request: Request, site: CurrentSite, by: By, name: str, typed: Form) -> Response:
    scale = found(SCALES.get(name))
    try:
        rise = number(typed["rise"], "The threshold") if typed["rise"].strip() else None
        with site.store.writing() as connection:
            check_shown(typed, study.own_threshold(connection, name))
            before = count_alerts(connection)
            change_threshold(connection, name, rise, by)
            raised, now = count_alerts(connection) - before, study.threshold(connection, name)
    except PhonaraError as error:
        return _threshold_page(request, site, name, **refusal(error, typed))
    if now is None:
        return Done("/study", f"{scale.title} has no threshold, and raises no alerts.")
    result = count(raised, "alert") if raised else "no alert"
    return Done("/study", f"The threshold of {scale.title} is {now:g}. That raised {result}.")
