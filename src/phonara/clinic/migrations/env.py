"""Alembic runs this, on the connection that `Store` hands it."""

from alembic import context

if __name__ == "env_py":  # as Alembic names it; importing it does nothing
    context.configure(
        context.config.attributes["connection"], render_as_batch=True, transactional_ddl=True
    )
    context.run_migrations()
