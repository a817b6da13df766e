"""Alembic runs this on the connection that ``database.alembic_config`` was given."""

from alembic import context

from leakline_api.store.models import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    compare_server_default=True,
)
with context.begin_transaction():
    context.run_migrations()
