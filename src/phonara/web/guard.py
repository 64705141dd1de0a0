"""Middleware: origin, sign-in and size are checked before a body is read. It also logs."""

import logging
import secrets
import time
import traceback
from pathlib import Path

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from phonara.clinic.access import find_session
from phonara.core.spelling import spelled
from phonara.web.site import Site, page, redirect

COOKIE = "phonara_session"
FORM_BYTES, LINK_BYTES, STAFF_BYTES = 2**18, 10 * 2**20, 100 * 2**20

_UPLOADS = ("/upload", "/recordings", "/import", "/evaluate")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src "
    "'self' data:; media-src 'self'; connect-src 'self'; form-action 'self'; frame-ancestors "
    "'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "no-store",
}
_INTERNAL_ERROR = "Something went wrong in Phonara, through no fault of yours. Try again later."
_log = logging.getLogger("phonara.web")


class Guard:
    """Every path needs a member of staff, but for the few named here."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, start, status = Request(scope), time.perf_counter(), 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            app = await _refusal(request) or RequestBodyLimitMiddleware(
                self._app, _body_limit(scope["path"])
            )
            with spelled(interface="page"):
                await app(scope, receive, send_with_headers)
        except Exception as error:
            log_error(error)
            if not status:
                await problem(request, 500, _INTERNAL_ERROR)(scope, receive, send_with_headers)
        # The route's pattern, never the path: that may hold a link's secret.
        route = getattr(scope.get("route"), "path", "-")
        _log.info(
            "%s %s %d %.0f ms",
            request.method if route != "-" else "-",
            route,
            status,
            1000 * (time.perf_counter() - start),
        )
        return None


def log_error(error: Exception) -> None:
    """Its message may quote a patient's data, so only its type and place are logged."""
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    places = " ".join(f"{Path(each.filename).name}:{each.lineno}" for each in frames)
    _log.error("%s at %s", type(error).__name__, places)


def problem(request: Request, status: int, message: str) -> Response:
    if request.headers.get("accept") == "application/json":
        return JSONResponse({"problem": message}, status)
    return page(request, "problem.html", status, message=message)


def _body_limit(path: str) -> int:
    if not path.endswith(_UPLOADS):
        return FORM_BYTES
    return LINK_BYTES if path.startswith(("/r/", "/static/")) else STAFF_BYTES


async def _refusal(request: Request) -> Response | None:
    site: Site = request.app.state.site
    path, headers = request.scope["path"], request.headers
    if request.method not in ("GET", "HEAD"):
        own = (f"{request.url.scheme}://{headers['host']}", site.public_url)
        if headers.get("origin", own[0]) not in own or headers.get(
            "sec-fetch-site", "none"
        ) not in ("same-origin", "none"):
            return problem(request, 403, "That was sent by another site, so it was refused.")
    if path == "/sign-in" or path.startswith(("/r/", "/static/")):
        return None

    def look_up() -> object:
        with site.store.reading() as connection:
            return find_session(connection, request.cookies.get(COOKIE, ""))

    request.state.session = await run_in_threadpool(look_up)
    if request.state.session:
        return None
    return (
        redirect("/sign-in")
        if request.method == "GET"
        else problem(request, 401, "You are signed out. Sign in, and try again.")
    )


async def check_form_token(request: Request) -> None:
    """A second defence against cross-site request forgery, for browsers that send no origin."""
    if request.method == "POST":
        given = request.headers.get("x-form-token") or (await request.form()).get("form_token")
        if not secrets.compare_digest(
            str(given).encode(errors="replace"), request.state.session.form_token.encode()
        ):
            raise HTTPException(
                403, "That form is out of date. Go back, reload the page, and try again."
            )
