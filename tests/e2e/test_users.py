"""Users, roles, profiles and rights, as the users then meet them."""

from contextlib import closing

import psycopg2
import pytest

from conftest import ddl

SECRET = "7xq$Zr#w"


@pytest.fixture
def admin_job(job):
    """Its role may make others. Roles outlive a database, so they are dropped afterwards."""
    job.server.admin("ALTER ROLE loader CREATEROLE")
    yield job
    job.server.admin("ALTER ROLE loader NOCREATEROLE; ALTER ROLE loader RESET ALL")
    job.server.new_database()
    for role in ("ann", "readers", "convoy_profile_staff"):
        job.server.admin(f"DROP ROLE IF EXISTS {role}")


def run(job, *groups, code=0):
    job.script(ddl(*groups))
    return job.run(code=code)


def as_ann(job, query):
    with closing(psycopg2.connect(host="127.0.0.1", port=job.server.port, user="ann", password=SECRET,
                                  dbname="dw")) as connection, connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall()


def test_a_user_logs_on_to_its_default_database_with_its_role(admin_job):
    job = admin_job
    run(job, "CREATE DATABASE Sales FROM dbc AS PERM = 1e9; CT sales.old (a INT); INS sales.old (1)",
        "CREATE ROLE Readers; GRANT SEL, INS, DROP TABLE ON Sales TO readers; GRANT SELECT ON dbc TO readers",
        f"CREATE USER Ann FROM sales AS PERM = 0 PASSWORD = {SECRET}, SPOOL = 1e6, DEFAULT DATABASE = SALES, NO FALLBACK",
        "GRANT readers TO ann; MODIFY USER ann AS DEFAULT ROLE = readers", "CT sales.later (a INT); INS sales.later (2)")
    assert as_ann(job, "SELECT * FROM old, later") == [(1, 2)]
    run(job, "REVOKE SELECT ON sales FROM readers", "GRANT SELECT ON sales.Old TO ann")
    assert as_ann(job, "TABLE old") == [(1,)]
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        as_ann(job, "TABLE later")
    run(job, "DROP ROLE readers", "DROP USER ann")
    assert job.sql("SELECT FROM pg_roles WHERE rolname IN ('ann', 'readers')") == []
    run(job, "DROP USER ann", code=12).says("3802")


def test_a_profile_wins_while_the_user_has_it(admin_job):
    job = admin_job
    run(job, "CREATE PROFILE staff AS SPOOL = 1e6, DEFAULT DATABASE = a, PASSWORD ATTRIBUTES = (EXPIRE = 0)",
        f'CREATE USER ann AS PASSWORD = "{SECRET}", PERM = 0, DEFAULT DATABASE = own, PROFILE = staff')
    assert as_ann(job, "SHOW search_path") == [("a",)]
    run(job, "MODIFY PROFILE staff AS DEFAULT DATABASE = b")
    assert as_ann(job, "SHOW search_path") == [("b",)]
    run(job, "DROP PROFILE staff")
    assert as_ann(job, "SHOW search_path") == [("own",)]


def test_dropping_a_user_loses_no_table(admin_job):
    job = admin_job
    run(job, f"CREATE USER ann AS PERM = 1e6, PASSWORD = {SECRET}")
    job.sql("CREATE TABLE mine (a int)", user="ann")
    run(job, "DROP USER ann", code=12)
    job.sql("DROP TABLE ann.mine", user="ann")
    run(job, "CREATE DATABASE given; CT given.t (a INT)", "GIVE given TO ann", "INS given.t (1)")
    assert job.value("SELECT nspowner::regrole::text FROM pg_namespace WHERE nspname = 'given'") == "ann"
    run(job, "DROP USER ann", code=12)
    assert job.sql("TABLE given.t") == [(1,)]


def test_a_macro_runs_with_its_callers_rights(admin_job):
    job = admin_job
    run(job, "CD shop; CT shop.t (a INT); CM shop.put (a INT) AS (INS shop.t (:a););",
        f"CREATE USER ann AS PERM = 0, PASSWORD = {SECRET}", "GRANT EXEC ON shop.put TO ann")
    ann = job.environment | {"PGUSER": "ann", "PGPASSWORD": SECRET}
    job.script(ddl("EXEC shop.put (1)"))
    job.run(environment=ann, code=12).says("3523", "INSERT privilege")
    run(job, "GRANT ALL ON shop TO ann WITH GRANT OPTION")
    job.script(ddl("EXEC shop.put (1)"))
    job.run(environment=ann)
    assert job.sql("TABLE shop.t") == [(1,)]


def test_query_logging(admin_job):
    job = admin_job
    run(job, f"CREATE USER ann AS PERM = 0, PASSWORD = {SECRET}")
    run(job, "BEGIN QUERY LOGGING ON ann", code=12).says("SET privilege", "log_statement")
    job.script(ddl("BEGIN QUERY LOGGING WITH SQL LIMIT SQLTEXT = 0 ON ann"))
    job.server.admin("ALTER ROLE loader SUPERUSER")
    try:
        job.run()
        assert as_ann(job, "SHOW log_statement") == [("all",)]
        run(job, "END QUERY LOGGING ON ann")
        assert as_ann(job, "SHOW log_statement") == [("none",)]
    finally:
        job.server.admin("ALTER ROLE loader NOSUPERUSER")


def test_a_password_is_written_nowhere(admin_job):
    job = admin_job
    job.server.admin("ALTER ROLE loader SET log_statement = 'all'")
    create = "('CREATE USER ann AS PERM = 0, PASSWORD = ' || @word || ';')"
    literal = f"('CREATE USER ann AS PERM = 0, PASSWORD = {SECRET};')"
    job.script(f"APPLY {create}, {literal} TO OPERATOR ($DDL ATTR (LogSQL = 'Yes', PrivateLogName = 'p'));")
    job.run("-u", f"word='{SECRET}'", code=12).says("5612")
    assert as_ann(job, "SELECT 1") == [(1,)]
    written = [path for path in job.folder.rglob("*") if path.is_file() and path.name != "job.tpt"]
    for path in [*written, job.server.folder / "log"]:
        assert SECRET.lower().encode() not in path.read_bytes().lower(), path
