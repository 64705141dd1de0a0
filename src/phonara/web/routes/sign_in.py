"""Signing in and out."""

import threading
import time
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from phonara.clinic import access
from phonara.web.guard import COOKIE
from phonara.web.site import CurrentSite, local_path, page, redirect

open_router, router = APIRouter(), APIRouter()

MAX_FAILURES, WITHIN_S = 5, 60

_PASSWORD_LOCK = threading.Lock()  # a check takes much memory, and must be counted before the next


@open_router.get("/sign-in")
def sign_in_page(request: Request, site: CurrentSite, then: str = "") -> Response:
    with site.store.reading() as connection:
        has_staff = bool(access.staff_names(connection))
    return page(request, "sign_in.html", has_staff=has_staff, then=then, is_detour=True)


@open_router.post("/sign-in")
def sign_in(
    request: Request,
    site: CurrentSite,
    name: Annotated[str, Form()] = "",
    password: Annotated[str, Form()] = "",
    then: Annotated[str, Form()] = "",
) -> Response:
    def refuse(status: int, error: str) -> Response:
        shown = {"error": error, "typed": {"name": name}, "then": then}
        return page(request, "sign_in.html", status, has_staff=True, **shown)

    with _PASSWORD_LOCK, site.store.reading() as connection:
        since = time.monotonic() - WITHIN_S
        site.failed_sign_ins = {
            who: own for who, own in site.failed_sign_ins.items() if own[-1] > since
        }
        key = access.staff_key(name)[:64]
        failures = [at for at in site.failed_sign_ins.get(key, []) if at > since]
        if len(failures) >= MAX_FAILURES:
            return refuse(429, "Too many tries. Wait a minute.")
        if not access.is_password(connection, name, password):
            site.failed_sign_ins[key] = [*failures, time.monotonic()]
            return refuse(401, "That name and password do not match.")
    with site.store.writing() as connection:
        token = access.start_session(connection, name)
    response = redirect(local_path(then) or "/")
    is_secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith(
        "https:"
    )
    response.set_cookie(COOKIE, token, httponly=True, samesite="lax", secure=is_secure)
    return response


@router.post("/sign-out")
def sign_out(request: Request, site: CurrentSite) -> Response:
    with site.store.writing() as connection:
        access.end_session(connection, request.cookies[COOKIE])
    response = redirect("/sign-in")
    response.delete_cookie(COOKIE)
    return response
