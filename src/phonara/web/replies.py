"""What the server remembers of forms. Whatever may tell of a patient is soon forgotten."""

import asyncio
import threading
import time
from collections.abc import Hashable
from urllib.parse import unquote, urlsplit
from weakref import WeakValueDictionary

NEW_LINK_MINUTES = 10

_NOTICE_S, _MOST_PATHS = 60, 10_000


class Expiring:
    """Texts that are kept for some seconds. A missing one is ""."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._lock = seconds, threading.Lock()
        self._entries: dict[Hashable, tuple[str, float]] = {}

    def put(self, key: Hashable, text: str) -> None:
        with self._lock:
            self._entries[key] = text, time.monotonic() + self._seconds

    def get(self, key: Hashable) -> str:
        return self._entries.get(key, ("",))[0]

    def pop(self, key: Hashable) -> str:
        with self._lock:
            return self._entries.pop(key, ("",))[0]

    def expire(self) -> None:
        with self._lock:
            now = time.monotonic()
            self._entries = {key: own for key, own in self._entries.items() if own[1] > now}


class Replies:
    def __init__(self) -> None:
        self.new_links = Expiring(60 * NEW_LINK_MINUTES)
        """Secrets, by session and patient, so that the page of a new link can be reloaded."""
        self._turns = WeakValueDictionary[str, asyncio.Lock]()
        self._paths: dict[str, str] = {}
        self._notices, self._unread = Expiring(_NOTICE_S), Expiring(_NOTICE_S)

    def turn(self, form: str) -> asyncio.Lock:
        """A second click waits here until the first has its reply."""
        return self._turns.setdefault(form, asyncio.Lock())

    def keep(self, form: str, path: str, notice: str) -> None:
        self._paths[form] = path
        self._notices.put(form, notice)
        if len(self._paths) > _MOST_PATHS:
            del self._paths[next(iter(self._paths))]

    def earlier(self, form: str) -> tuple[str, str] | None:
        if form not in self._paths:
            return None
        return self._paths[form], self._notices.get(form) or "That was already done."

    def announce(self, session: str, path: str, notice: str) -> None:
        """For that page alone: another tab may load something else first."""
        self._unread.put((session, unquote(urlsplit(path).path)), notice)

    def read_notice(self, session: str, path: str) -> str:
        return self._unread.pop((session, path))

    def expire(self) -> None:
        for each in (self.new_links, self._notices, self._unread):
            each.expire()
