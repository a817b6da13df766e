"""Alembic's migrations. ``python -m leakline_api.store.migrations MESSAGE`` drafts one."""
