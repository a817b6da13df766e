"""Drafts a migration from the difference between the models and a scratch database."""

import argparse
import tempfile
from pathlib import Path

from alembic import command

from leakline_api import postgres
from leakline_api.store import database


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("message", help="what the migration does")
    message = parser.parse_args().message
    number = len(list(Path(__file__).with_name("versions").glob("[0-9]*.py"))) + 1
    with (
        tempfile.TemporaryDirectory() as folder,
        postgres.private_server(Path(folder)) as server,
        database.connect(server.url) as scratch,
        scratch.begin() as session,
    ):
        config = database.alembic_config(session.connection())
        command.revision(config, message, autogenerate=True, rev_id=f"{number:04}")


if __name__ == "__main__":
    main()
