"""A throw-away PostgreSQL server and Convoy's commands, for tests, chaos runs and benchmarks."""

import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psycopg2

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("CONVOY_BIN", ROOT / "build" / "bin"))
PASSWORD = "tr0ub4dor"

Row = tuple[Any, ...]


def server_programs() -> Path:
    """The newest version that is installed, unless PG_BIN names a folder."""
    if "PG_BIN" in os.environ:
        return Path(os.environ["PG_BIN"])
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max(found, key=lambda path: int(path.parents[1].name)).parent


def free_port() -> int:
    """Below the ports that clients are given, one of which could take it while the server is down."""
    while True:
        port = random.SystemRandom().randrange(10_000, 20_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


class Server:
    """Listens on `address` alone. Its ordinary role, loader, owns the database dw."""

    def __init__(self, settings: Sequence[str] = (), address: str = "127.0.0.1") -> None:
        self.address = address
        self.folder = Path(tempfile.mkdtemp(prefix="convoy-pg.", dir="/tmp"))
        self.port = free_port()
        self.settings = [f"listen_addresses={address}", *settings]
        self.user = "postgres" if os.geteuid() == 0 else None

    def __enter__(self) -> "Server":
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-U", "admin", "--auth=trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        (self.folder / "data" / "pg_hba.conf").write_text("local all all trust\nhost all all samenet scram-sha-256\n")
        self.start()
        self.admin(f"CREATE ROLE loader LOGIN PASSWORD '{PASSWORD}'", "postgres")
        self.new_database()
        return self

    def __exit__(self, *_: object) -> None:
        if (self.folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def _run(self, program: str, *arguments: str) -> None:
        subprocess.run([server_programs() / program, "-D", self.folder / "data", *arguments],
                       user=self.user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        options = " ".join(f"-c {setting}" for setting in self.settings)

        def starts() -> bool:
            try:
                self._run("pg_ctl", "start", "-w", "-l", str(self.folder / "log"),
                          "-o", f"-p {self.port} -k {self.folder} {options}")
            except subprocess.CalledProcessError:
                print((self.folder / "log").read_text()[-500:], file=sys.stderr)
                return False
            return True

        # After a crash, the old server's processes may hold its shared memory a moment longer.
        wait_until(starts, 5)

    def crash(self) -> None:
        """Stops it with no checkpoint, so that unlogged tables come back empty."""
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def new_database(self, options: str = "") -> None:
        self.admin("DROP DATABASE IF EXISTS dw WITH (FORCE)", "postgres")
        self.admin(f"CREATE DATABASE dw OWNER loader {options}", "postgres")

    def connect(self, user: str = "loader", database: str = "dw") -> "psycopg2.connection":
        connection = psycopg2.connect(host=str(self.folder), port=self.port, user=user,
                                      dbname=database, client_encoding="UTF8",
                                      application_name="rig")
        connection.autocommit = True
        return connection

    def sql(self, text: str, user: str = "loader", database: str = "dw") -> list[Row]:
        with closing(self.connect(user, database)) as connection, connection.cursor() as cursor:
            cursor.execute(text)
            return cursor.fetchall() if cursor.description is not None else []

    def admin(self, text: str, database: str = "dw") -> list[Row]:
        return self.sql(text, "admin", database)

    def environment(self, convoy_home: Path) -> dict[str, str]:
        """For Convoy and psql: libpq's variables lead to this server and no other."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("PG", "SLURM_JOB"))}
        return kept | {
            "PATH": f"{BIN}:{kept['PATH']}", "HOME": str(convoy_home.parent),
            "CONVOY_HOME": str(convoy_home), "PGHOST": self.address, "PGPORT": str(self.port),
            "PGDATABASE": "dw", "PGUSER": "loader", "PGPASSWORD": PASSWORD,
        }


def workers_of(coordinator: int) -> list[int]:
    found = subprocess.run(["pgrep", "-x", "-P", str(coordinator), "convoy-worker"],
                           capture_output=True, text=True, check=False)
    return [int(pid) for pid in found.stdout.split()]


def wait_until(condition: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not so after {seconds} s")
        time.sleep(0.02)
