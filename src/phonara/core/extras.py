"""The parts of Phonara that need more to be installed."""

from importlib.util import find_spec

from phonara.core.errors import PhonaraError

_MODULES = {
    "web": ("alembic", "argon2", "fastapi", "python_multipart", "sqlalchemy", "uvicorn"),
    "cluster": ("distributed",),
}


def require_extra(name: str) -> None:
    if not all(map(find_spec, _MODULES[name])):
        raise PhonaraError(
            f"This needs the {name} extra. In Phonara's folder, run: pip install '.[{name}]'"
        )
