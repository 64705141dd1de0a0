"""Bringing a store up to the latest version. A later one raises Alembic's `CommandError`."""

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Engine


def is_behind(engine: Engine) -> bool:
    with engine.begin() as connection:
        version = MigrationContext.configure(connection).get_current_revision()
    return version is None or not ScriptDirectory(__path__[0]).get_revision(version).is_head


def upgrade(engine: Engine) -> None:
    """In one transaction, so that a kill leaves the earlier version whole."""
    config = Config()
    config.set_main_option("script_location", "phonara.clinic:migrations")
    with engine.execution_options(writes=True).begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
