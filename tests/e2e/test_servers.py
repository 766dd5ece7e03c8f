"""Settings of the server and of roles, lists of hosts, and poolers."""

import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress

import psycopg2
import pytest
from conftest import ddl, load, numbered
from lib.rig import PASSWORD, ROOT, free_port, wait_until

PGBOUNCER = ROOT / "build/pgbouncer/usr/sbin/pgbouncer"


@pytest.fixture
def table(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v text)")
    job.write("in.csv", "id,v\n1,a\n")
    return job


@pytest.fixture(params=["role = loader", "track_activities = off"])
def unobservable(request, table):
    """A login that cannot see what its own sessions are doing."""
    table.server.admin(f"""DROP ROLE IF EXISTS app; CREATE ROLE app LOGIN PASSWORD '{PASSWORD}' IN ROLE loader;
        ALTER ROLE app SET {request.param}""")
    table.environment["PGUSER"] = "app"
    yield table
    table.server.admin("DROP OWNED BY app; DROP ROLE app")


@pytest.mark.parametrize("given, used", [("off", "local"), ("on", "on"), ("remote_apply", "remote_apply")])
def test_commits_are_durable_and_never_less_so_than_asked(table, given, used):
    table.sql(f"""ALTER DATABASE dw SET synchronous_commit = {given};
        ALTER TABLE t ALTER v SET DEFAULT current_setting('synchronous_commit')""")
    table.write("in.csv", "id\n1\n")
    table.convoy("load", "in.csv", "t")
    assert table.sql("TABLE t") == [(1, used)]


def test_a_trigger_cannot_make_a_commit_asynchronous(table):
    # The deferred trigger runs inside the COMMIT, and sees the setting that it has.
    table.sql("""CREATE TABLE seen (setting text);
        CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS
          $$ BEGIN INSERT INTO seen VALUES (current_setting('synchronous_commit')); RETURN NEW; END $$;
        CREATE FUNCTION hurry() RETURNS trigger LANGUAGE plpgsql AS
          $$ BEGIN SET synchronous_commit = off; SET CONSTRAINTS ALL DEFERRED; INSERT INTO late VALUES (1); RETURN NEW; END $$;
        CREATE TABLE late (a int);
        CREATE CONSTRAINT TRIGGER see AFTER INSERT ON late INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION see();
        CREATE TRIGGER hurry BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION hurry()""")
    table.convoy("load", "in.csv", "t")
    assert table.sql("TABLE seen") == [("local",)]


def test_a_key_repeated_across_sessions_is_found_without_their_state(unobservable):
    unobservable.write("in.txt", numbered(1, 3000) + "1|again\n" + numbered(3001, 7000))
    unobservable.script(load("$LOAD[2]"))
    unobservable.run(code=4)
    unobservable.assert_each_once(7000)


def test_a_lost_session_is_replaced_whatever_the_role(unobservable):
    unobservable.gate()
    unobservable.write("in.txt", "1|a\n")
    unobservable.script(load())
    run = unobservable.start()
    gated = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    wait_until(lambda: unobservable.server.admin(gated))
    [(first,)] = unobservable.server.admin(gated)
    # A frozen backend cannot notice that its worker is gone, so the coordinator has to end it.
    os.kill(first, signal.SIGSTOP)
    try:
        os.kill(run.workers()[0], signal.SIGKILL)
        wait_until(lambda: f"Waiting for process {first}, a session of an earlier attempt" in run.out)
    finally:
        os.kill(first, signal.SIGCONT)
    unobservable.open_gate()
    run.finish()
    unobservable.assert_each_once(1)


def test_transaction_timeout_does_not_apply(table):
    if int(table.value("SHOW server_version_num")) < 170000:
        pytest.skip("PostgreSQL 17 is the first to have it")
    table.gate()
    table.sql("ALTER DATABASE dw SET transaction_timeout = '2s'")
    run = table.start("load", "in.csv", "t", command="convoy")
    table.at_gate()
    time.sleep(2.5)
    table.open_gate()
    assert "restart" not in run.finish().out


@pytest.mark.parametrize("accepts", [True, False], ids=["accepts and says nothing", "drops packets"])
def test_a_silent_host_is_passed_over(table, accepts):
    with ExitStack() as sockets:
        silent = sockets.enter_context(socket.create_server(("127.0.0.1", 0), backlog=9 if accepts else 0))
        if not accepts:
            # The kernel drops further requests while the backlog is full.
            sockets.enter_context(socket.create_connection(silent.getsockname()))
        first = f"127.0.0.1:{silent.getsockname()[1]}"
        table.convoy("load", "in.csv", "t", "--db", f"postgresql://{first},127.0.0.1:{table.server.port}/dw?connect_timeout=3")
        table.convoy("load", "in.csv", "t", "--db", f"postgresql://{first}/dw?connect_timeout=1", code=12).says(f"{first} timed out")
    table.assert_each_once(1)


@contextmanager
def pooler(job, settings):
    """Yields a function that connects through it, and leads the job's commands there too."""
    if not PGBOUNCER.exists():
        pytest.skip("run scripts/install-deps --pooler")
    port = free_port()
    config = job.server.folder / "pgbouncer.ini"
    config.write_text(f"""[databases]\ndw = host={job.server.folder} port={job.server.port} user=loader
[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any
""" + settings.replace(", ", "\n") + "\n")

    def connect():
        with suppress(psycopg2.OperationalError):
            return psycopg2.connect(host="127.0.0.1", port=port, user="loader", dbname="dw")

    user = ["-u", job.server.user] if job.server.user else []
    with subprocess.Popen([PGBOUNCER, "-q", *user, config]) as process:
        try:
            wait_until(connect)
            job.environment["PGPORT"] = str(port)
            yield connect
        finally:
            process.kill()


@pytest.mark.parametrize("settings", ["pool_mode = transaction", "pool_mode = transaction, server_round_robin = 1", "pool_mode = statement"])
@pytest.mark.parametrize("sessions", [1, 2, 3])
def test_a_transaction_pooler_is_refused_before_anything_is_done(table, settings, sessions):
    with pooler(table, f"{settings}, default_pool_size = {sessions}") as connect:
        if "transaction" in settings:
            with ExitStack() as clients:
                for client in [clients.enter_context(closing(connect())) for _ in range(sessions)]:
                    client.cursor().execute("SELECT 1")
                    clients.callback(client.commit)
        table.script(ddl("CREATE TABLE u (a INT)"))
        for run in [table.convoy("load", "in.csv", "new", "--create", code=12), table.run(code=12)]:
            assert "restart" not in run.says("is a pooler in transaction or statement mode").out
        with closing(connect()) as client, client.cursor() as cursor:
            client.autocommit = True
            cursor.execute("SHOW extra_float_digits")
            assert cursor.fetchall() == [("1",)]
        assert table.tables() == {"t"} and not table.sql("SELECT FROM pg_locks WHERE locktype = 'advisory'")


def test_a_session_pooler_works(table):
    with pooler(table, "pool_mode = session, default_pool_size = 2"):
        with closing(table.server.connect()) as holder:
            holder.cursor().execute("BEGIN; LOCK t")
            run = table.start("load", "in.csv", "t", command="convoy")
            wait_until(lambda: f"held by process {holder.get_backend_pid()}" in run.out)
        run.finish()
    table.assert_each_once(1)


def test_a_session_pool_with_one_session_left_is_not_taken_for_a_transaction_pool(table):
    with pooler(table, "pool_mode = session, default_pool_size = 1"):
        table.convoy("load", "in.csv", "t", "--print-script")
