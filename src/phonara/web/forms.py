"""Staff's forms act once, however often they are sent, and say what they did.

One that changes what is stored says which `version` it showed, so that it undoes nobody's work.
"""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute

from phonara.clinic.access import token_hash
from phonara.core.errors import PhonaraError
from phonara.web.site import Site


class Done(RedirectResponse):
    """A form's success. The page at `path` shows `notice`."""

    def __init__(self, path: str, notice: str = "") -> None:
        super().__init__(path, 303)
        self.path, self.notice = path, notice


class Overtaken(PhonaraError):
    def __init__(self) -> None:
        super().__init__(
            "Someone else has just changed this, so nothing of yours was saved. "
            "Check what it says now, and make your change again."
        )


class Query(PhonaraError):
    """Answers that are unlikely, and are saved once they are confirmed."""


def version(shown: object) -> str:
    return token_hash(repr(shown))


def check_shown(typed: Mapping[str, str], stored: object) -> None:
    if typed.get("shown", version(stored)) != version(stored):
        raise Overtaken


def query(typed: Mapping[str, str], doubts: Sequence[str]) -> None:
    """A tick confirms the doubts that it was shown with, and no others."""
    if (words := " ".join(doubts)) and typed.get("confirmed") != version(words):
        raise Query(words)


def refusal(error: PhonaraError, typed: Mapping[str, str]) -> dict[str, Any]:
    """What a form's page needs, to show it again. One that was overtaken starts afresh."""
    return {
        "status": 400,
        "error": str(error),
        "to_confirm": isinstance(error, Query) and version(str(error)),
    } | ({} if isinstance(error, Overtaken) else {"typed": typed})


class _OnceRoute(APIRoute):
    """The same answers, sent again from one showing of a form, lead where they first did.

    Each showing has its own `form_key`, so the same answers can be given again on purpose.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def once(request: Request) -> Response:
            if request.method != "POST":
                return await handle(request)
            site: Site = request.app.state.site
            session = request.state.session.token_hash
            async with request.form() as form:
                answers = [
                    (name, each if isinstance(each, str) else (each.filename, each.size))
                    for name, each in form.multi_items()
                ]
                key = token_hash(repr((session, request.url.path, answers)))
                async with site.replies.turn(key):
                    if earlier := site.replies.earlier(key):
                        reply: Response = Done(*earlier)
                    else:
                        reply = await handle(request)
                        if isinstance(reply, Done) and "form_key" in form:
                            site.replies.keep(key, reply.path, reply.notice)
            if isinstance(reply, Done):
                site.replies.announce(session, reply.path, reply.notice)
            return reply

        return once


def staff_router(prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, route_class=_OnceRoute)
