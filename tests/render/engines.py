"""Real databases behind one small interface. Their sessions are not in UTC."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb

SESSION_ZONE = "America/St_Johns"  # behind UTC by hours and a half


class Engine:
    """A connection whose table `t` has the rows to score, numbered in `id`."""

    def __init__(self, name, connection, placeholder="?"):
        self.name = name
        self.connection = connection
        self.placeholder = placeholder

    def load(self, column_type, cells, column="x"):
        """Fills the table with one column, whose type converts the cells as a loader would."""
        self.connection.execute("DROP TABLE IF EXISTS t")
        if column_type == "enum":
            labels = ", ".join(f"'{cell}'" for cell in dict.fromkeys(cells) if cell is not None)
            self.connection.execute("DROP TYPE IF EXISTS labels")
            self.connection.execute(f"CREATE TYPE labels AS ENUM ({labels})")
            column_type = "labels"
        identifier = '"' + column.replace('"', '""') + '"'
        self.connection.execute(f"CREATE TABLE t (id integer, {identifier} {column_type})")
        for number, cell in enumerate(cells):
            self.connection.execute(f"INSERT INTO t VALUES ({number}, {self.placeholder})", [cell])

    def answers(self, expression):
        rows = self.connection.execute(f"SELECT {expression} FROM t ORDER BY id").fetchall()
        return [answer for (answer,) in rows]


@contextmanager
def open_sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield Engine("sqlite", connection)


@contextmanager
def open_duckdb():
    with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as connection:
        connection.execute(f"SET TimeZone = '{SESSION_ZONE}'")
        yield Engine("duckdb", connection)


@contextmanager
def open_postgresql():
    """A cluster of its own, which listens only on a socket in a temporary folder."""
    import psycopg

    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = Path(initdb).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True)

        run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--locale=C", "-N")
        settings = f"-h '' -k {folder} -c fsync=off -c TimeZone={SESSION_ZONE}"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", settings)
        try:
            address = f"host={folder} user=test dbname=postgres"
            with psycopg.connect(address, autocommit=True, prepare_threshold=None) as connection:
                yield Engine("postgresql", connection, "%s")
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


ENGINES = {"sqlite": open_sqlite, "duckdb": open_duckdb, "postgresql": open_postgresql}
