"""Staff's forms act once, however often they are sent, and say what they did."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute

_REMEMBERED = 1000


class Done(RedirectResponse):
    """A form's success. The page that it leads to shows `notice`."""

    def __init__(self, path: str, notice: str = "") -> None:
        super().__init__(path, 303)
        self.notice = notice


class _OnceRoute(APIRoute):
    """The same answers, sent again from one showing of a form, get the first reply."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def once(request: Request) -> Response:
            if request.method != "POST" or "form_key" not in (form := await request.form()):
                return await handle(request)
            site, session = request.app.state.site, request.state.session.token_hash
            answers = [
                (name, each if isinstance(each, str) else (each.filename, each.size))
                for name, each in form.multi_items()
            ]
            key = hash((session, request.url.path, *answers))
            if key not in site.replies:
                site.replies[key] = asyncio.ensure_future(handle(request))
                if len(site.replies) > _REMEMBERED:
                    del site.replies[next(iter(site.replies))]
            reply = None
            try:
                reply = await asyncio.shield(site.replies[key])
            finally:
                if not isinstance(reply, Done):
                    site.replies.pop(key, None)
            if isinstance(reply, Done):
                site.notices[session] = reply.notice
            return reply

        return once


def staff_router(prefix: str = "") -> APIRouter:
    return APIRouter(prefix=prefix, route_class=_OnceRoute)
