"""Staff's forms act once, however often they are sent, and say what they did."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute

from phonara.clinic.access import token_hash
from phonara.web.site import Site


class Done(RedirectResponse):
    """A form's success. The page at `path` shows `notice`."""

    def __init__(self, path: str, notice: str = "") -> None:
        super().__init__(path, 303)
        self.path, self.notice = path, notice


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
