"""leakline backup and leakline restore, on real databases."""

import gzip
import io
import json
import subprocess
from pathlib import Path

import pytest
from service_support import DESIGN, LEAKLINE, environment, new_database, routes_alone, tar_of
from sqlalchemy import NullPool, create_engine

from leakline.errors import InputError
from leakline_api.store import projects
from leakline_api.store.database import connect
from leakline_api.store.models import Base
from leakline_api.upkeep import backup, restore

OLDEST = min(Path(__file__).with_name("released").glob("*.sql"))


def leakline(*arguments, stdin=b"", **variables):
    command = [*LEAKLINE, *map(str, arguments)]
    return subprocess.run(
        command, input=stdin, env=environment(**variables), capture_output=True, check=False
    )


def execute(url, statement):
    with create_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as it:
        cursor = it.connection.driver_connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def contents(url):
    return {
        name: sorted(execute(url, f"SELECT t::text FROM {name} t"))
        for name in (*Base.metadata.tables, "alembic_version")
    }


def dump(url):
    backup.back_up(url, file := io.BytesIO())
    return file.getvalue()


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def load(url, content, kind=io.BytesIO, **options):
    restore.restore(url, restore.inspect(kind(content), "it"), **options)


@pytest.fixture
def other_url(database_url):
    return new_database(database_url)


@pytest.fixture
def filled(database_url):
    execute(database_url, OLDEST.read_text())
    with connect(database_url):
        return database_url


def test_the_commands_pipe_one_database_into_another(filled, other_url):
    awkward = r"E'\\.\n\\.\n\ttab\r é \\N'"
    execute(filled, f"UPDATE runs SET title = {awkward}; UPDATE metric_results SET value = 1/3.0")
    address = lambda url: url.render_as_string(hide_password=False)  # noqa: E731
    made = leakline("backup", "-", DATABASE_URL=address(filled))
    assert made.returncode == 0, made.stderr
    done = leakline("restore", "-", stdin=made.stdout, DATABASE_URL=address(other_url))
    assert done.returncode == 0, done.stderr
    assert contents(other_url) == contents(filled)
    assert len(contents(other_url)["runs"]) > 1


def test_an_older_schema_is_backed_up_untouched_and_restored_up_to_date(database_url, other_url):
    execute(database_url, OLDEST.read_text())
    old = dump(database_url)
    assert execute(database_url, "SELECT version_num FROM alembic_version") == [("0001",)]
    load(other_url, old)
    with connect(database_url):
        upgraded = contents(database_url)
    restored = contents(other_url)
    assert restored.pop("projects") != upgraded.pop("projects")  # Each drew secrets of its own.
    assert restored == upgraded


def test_rest_says_what_it_said_and_numbers_go_on(filled, other_url, tmp_path):
    load(other_url, dump(filled))
    said = json.loads(OLDEST.with_suffix(".json").read_text())
    with connect(other_url) as database, routes_alone(database, tmp_path, "released") as api:
        assert [api.run(run)["status"] for run in said] == [run["status"] for run in said]
        ((last,),) = execute(filled, "SELECT max(id) FROM runs")
        assert api.submit("new", tar_of(DESIGN))["id"] == last + 1


def test_a_backup_is_of_one_moment(filled, other_url, monkeypatch):
    before, rows = contents(filled), backup._rows

    def meanwhile(connection, table):
        if table.name == "runs":
            execute(filled, "DELETE FROM runs")
        return rows(connection, table)

    monkeypatch.setattr(backup, "_rows", meanwhile)
    load(other_url, dump(filled))
    assert contents(other_url) == before != contents(filled)


def test_data_is_replaced_only_when_asked_and_never_under_a_service(filled):
    saved, before = dump(filled), contents(filled)
    execute(filled, "CREATE TABLE theirs AS SELECT 1")
    with connect(filled) as database:
        with database.begin() as session:
            lost = projects.find_or_create(session, "later").id
        with pytest.raises(InputError, match="a service or a backup is using the database"):
            load(filled, saved, replace=True)
    with pytest.raises(InputError, match=r"has data already\.\nAdd --replace"):
        load(filled, saved)
    assert contents(filled) != before
    load(filled, saved, replace=True)
    assert contents(filled) == before
    assert execute(filled, "SELECT * FROM theirs") == [(1,)]
    with connect(filled) as database, database.begin() as session:
        assert projects.find_or_create(session, "another").id > lost


def edited(old, new):
    return lambda saved: gzip.compress(gzip.decompress(saved).replace(old, new, 1))


FAULTS = [
    (lambda saved: b"", "is not a backup that leakline made"),
    (lambda saved: b"DROP TABLE runs;", "is not a backup that leakline made"),
    (lambda saved: tar_of(DESIGN), "is not a backup that leakline made"),
    (lambda saved: saved[:20], "is cut short"),
    (lambda saved: saved[: len(saved) // 2], "is cut short"),
    (lambda saved: saved[:-1], "is cut short"),
    (lambda saved: gzip.compress(gzip.decompress(saved)[:-3]), "is cut short"),
    (lambda saved: saved[:-8] + bytes([saved[-8] ^ 1]) + saved[-7:], "is damaged"),
    (lambda saved: saved + saved, "is damaged"),
    (edited(b'"revision":"0', b'"revision":"9'), r"made by a later leakline \(\d"),
    (edited(b"backup 1", b"backup 2"), "made by a later leakline"),
    (edited(b'"name":"markers"', b'"name":"pg_authid"'), "has other tables than its version"),
    (edited(b"\tdone\t", b"\tgone\t"), 'is damaged in "runs"'),
]


@pytest.mark.parametrize("kind", [io.BytesIO, Pipe])
def test_a_bad_file_harms_nothing(filled, kind):
    saved = dump(filled)
    execute(filled, "UPDATE projects SET name = 'since'")
    before = contents(filled)
    for spoil, message in FAULTS:
        with pytest.raises(InputError, match=message):
            load(filled, spoil(saved), kind, replace=True)
    assert contents(filled) == before


def test_a_database_that_is_not_ours_is_refused(filled, other_url):
    saved = dump(filled)
    with pytest.raises(InputError, match="nothing to back up"):
        dump(other_url)
    execute(other_url, "CREATE TABLE runs AS SELECT 1")
    with pytest.raises(InputError, match='table "runs" that leakline did not make'):
        load(other_url, saved, replace=True)
    execute(filled, "UPDATE alembic_version SET version_num = '9999'")
    for attempt in (lambda: dump(filled), lambda: load(filled, saved, replace=True)):
        with pytest.raises(InputError, match="belongs to a later leakline"):
            attempt()


def test_a_failure_leaves_the_last_backup_and_makes_no_folder(tmp_path):
    (last := tmp_path / "last").write_text("yesterday's")
    for arguments, variables, message in [
        (["backup", last, f"--data={tmp_path}/typo"], {}, "typo has no database"),
        (["backup", tmp_path], {}, "is not a plain file"),
        (["restore", last, f"--data={tmp_path}/new"], {}, "is not a backup that leakline made"),
        (["restore", last, "--replace", f"--data={tmp_path}"], {"DATABASE_URL": "x"}, "only one"),
    ]:
        refused = leakline(*arguments, **variables)
        assert (refused.returncode, message in refused.stderr.decode()) == (2, True), refused
    assert list(tmp_path.iterdir()) == [last]
    assert last.read_text() == "yesterday's"
