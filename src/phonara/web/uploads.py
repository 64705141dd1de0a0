"""Tables that wait to be imported. They may hold names, so few are kept, and briefly."""

import shutil
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from phonara.clinic.access import new_token
from phonara.clinic.importing.contents import Contents
from phonara.clinic.importing.uses import Choices

KEPT_MINUTES, _MOST = 60, 8


@dataclass(eq=False)
class Upload:
    key: str
    path: Path
    staff_name: str
    expiry: threading.Timer
    choices: Choices = field(default_factory=Choices)
    sheets: dict[str, int] = field(default_factory=dict)
    done: set[str | None] = field(default_factory=set)
    """The sheets that have been imported."""


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder, self._held, self._lock = folder, dict[str, Upload](), threading.RLock()
        self.last_read: tuple[Upload, Contents] | None = None
        """Only one, since a large table takes much memory."""
        self.imported = deque[str](maxlen=1000)
        """The keys of those that were imported, for a page that is gone back to."""

    def add(self, save: Callable[[Path], Path], staff_name: str) -> Upload:
        key = new_token()
        (folder := self._folder / f"import-{key}").mkdir(0o700)
        expiry = threading.Timer(60 * KEPT_MINUTES, self.drop, [key])
        expiry.daemon = True
        upload = Upload(key, save(folder), staff_name, expiry)
        with self._lock:
            self._held[key] = upload
            expiry.start()
            for oldest in list(self._held)[:-_MOST]:
                self.drop(oldest)
        return upload

    def find(self, key: str, staff_name: str) -> Upload | None:
        upload = self._held.get(key)
        return upload if upload and upload.staff_name == staff_name else None

    def remember(self, upload: Upload, contents: Contents) -> None:
        with self._lock:
            if upload.key in self._held:
                self.last_read = upload, contents

    def drop(self, key: str) -> None:
        with self._lock:
            if upload := self._held.pop(key, None):
                upload.expiry.cancel()
                shutil.rmtree(upload.path.parent, ignore_errors=True)
                if self.last_read and self.last_read[0] is upload:
                    self.last_read = None

    def clear(self) -> None:
        for key in list(self._held):
            self.drop(key)
