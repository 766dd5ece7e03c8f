"""The faster ways that big inputs take must give what the plain ways give."""

import os
import random
import signal

import pytest
from conftest import ddl, load, numbered, quote, reader
from lib.rig import wait_until

BIG = 17_000  # Rows of `numbered` that are worth rebuilding indexes for.
INDEXES = """SELECT pg_get_indexdef(indexrelid), indisprimary, pg_get_constraintdef(k.oid), conname, obj_description(indexrelid)
  FROM pg_index LEFT JOIN pg_constraint k ON conindid = indexrelid AND conrelid = indrelid WHERE indrelid = 't'::regclass ORDER BY 1"""


def index_ids(job):
    return dict(job.sql("SELECT indexrelid::regclass::text, indexrelid FROM pg_index WHERE indrelid = 't'::regclass"))


def test_indexes_are_rebuilt_as_they_were_unless_something_depends_on_them(job):
    job.sql("""CREATE TABLE t (id int CONSTRAINT "The key" PRIMARY KEY WITH (fillfactor = 70), v text, n serial, m serial,
        CONSTRAINT parent UNIQUE (m), CONSTRAINT pair UNIQUE (n, id) INCLUDE (m), CONSTRAINT late UNIQUE (n) DEFERRABLE);
      CREATE INDEX down ON t (n DESC NULLS LAST); CREATE INDEX noted ON t (n); COMMENT ON INDEX noted IS 'mine';
      CREATE INDEX computed ON t ((1 / id)); CREATE TABLE child (m int REFERENCES t (m))""")
    definitions, before = job.sql(INDEXES), index_ids(job)
    job.load(numbered(1, BIG) + "0|refused\n", code=4, insert="INS t (id, v) VALUES (:id, :v)", fields="id,v")
    job.assert_each_once(BIG)
    assert job.sql(INDEXES) == definitions
    assert {name for name, oid in index_ids(job).items() if oid != before[name]} == {'"The key"', "pair", "down"}
    assert job.sql("SELECT sourceline, sqlstate FROM t_et") == [(BIG + 1, "22012")]


def test_the_first_row_wins_a_key_that_is_found_twice_in_the_rebuilding(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v text)")
    definitions = job.sql(INDEXES)
    run = job.load(numbered(1, BIG) + "5|second\n" + numbered(7, 7), code=4)
    assert run.totals("Rows Applied", "Rows in Error Table 2", "Duplicate Rows") == (BIG, 1, 1)
    assert (job.sql("SELECT id, v FROM t_uv"), job.sql(INDEXES)) == ([(5, "second")], definitions)


def test_a_key_too_long_for_its_index_costs_its_row_alone(job):
    job.sql("CREATE TABLE t (id int, v text); CREATE INDEX ON t (v)")
    job.load(numbered(1, BIG) + f"0|{random.Random(1).randbytes(3000).hex()}\n", code=4)
    job.assert_each_once(BIG)
    assert job.sql("SELECT sourceline, sqlstate FROM t_et") == [(BIG + 1, "54000")]


@pytest.mark.parametrize("reason", ["ALTER DATABASE dw SET statement_timeout = '1h'",
                                    "CREATE TABLE p AS SELECT generate_series(1, 20000) AS id; ALTER TABLE p ADD PRIMARY KEY (id); ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES p"])
def test_indexes_stay_where_rebuilding_could_change_the_outcome(job, reason):
    job.sql(f"CREATE TABLE t (id int PRIMARY KEY, v text); {reason}")
    before = index_ids(job)
    job.load(numbered(1, BIG))
    assert index_ids(job) == before


def test_indexes_stay_while_someone_reads_the_table(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v text)")
    before = index_ids(job)
    with job.server.connect() as connection:
        connection.cursor().execute("BEGIN; SELECT FROM t")
        job.load(numbered(1, BIG))
    job.assert_each_once(BIG)
    assert index_ids(job) == before


def test_a_failed_load_leaves_the_indexes(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, v text)")
    before = index_ids(job)
    job.load(numbered(1, BIG) + "x|bad\n", code=12, target="ErrorLimit = 1")
    assert (index_ids(job), job.value("SELECT count(*) FROM t")) == (before, 0)


def with_primary_index(job, columns):
    job.script(ddl(f"CREATE MULTISET TABLE t ({columns}) PRIMARY INDEX (id)"))
    job.run()


@pytest.mark.parametrize("kind, one, other", [
    ("DECIMAL(9,2)", "1.5", "01.50"), ("DECIMAL(9,2)", "1.50", "1.504"), ("DECIMAL(30,2)", "0", "-0.00"),
    ("NUMBER", "10000", "1e4"), ("CHAR(5)", "a", "a  "), ("FLOAT", "0", "-0"), ("INTEGER", "12", "+12.0"), ("INTEGER", "", " "),
    ("TIMESTAMP(0)", "2024-01-01 10:00:00", "2024-01-01 10:00:00.2"), ("DATE", "2024-01-05", "2024-1-5"),
    ("TIMESTAMP WITH TIME ZONE", "2024-01-01 10:00+01", "2024-01-01 10:00 Europe/Paris"), ("INTERVAL HOUR", "1 hour", "60 minutes"),
])
def test_rows_that_are_identical_only_once_stored_are_dropped(job, kind, one, other):
    with_primary_index(job, f"id INTEGER, v {kind}, w VARCHAR(99)")
    run = job.load("".join(f"{n}|{v}|{'w' * 80}\n" for n, v in [(1, one), (2, one), (1, other), (3, one)]))
    assert run.totals("Rows Applied", "Duplicate Rows") == (3, 1)


def test_distinct_rows_are_not_staged_for_a_primary_index(job):
    with_primary_index(job, "id INTEGER, v VARCHAR(2000)")
    run = job.load(numbered(1, 9000), operator="$LOAD[2]")
    job.assert_each_once(9000)
    assert "staging" not in run.out
    job.sql("TRUNCATE t")
    job.load(numbered(1, 9000) + numbered(1, 1), operator="$LOAD[2]").says("may be identical; staging")
    job.assert_each_once(9000)


@pytest.mark.parametrize("verb", ["CHECKPOINT", "TERMINATE"])
def test_identical_rows_on_both_sides_of_a_checkpoint_are_found(job, verb):
    with_primary_index(job, "id INTEGER, v VARCHAR(2000), made TIMESTAMP(6) DEFAULT CURRENT_TIMESTAMP(6)")
    job.gate("NEW.id = 3000")
    job.write("in.txt", numbered(1, 20_000) + numbered(1, 1))
    job.script(load(target="MaxSessions = 1", insert="INS t (id, v) VALUES (:id, :v)", fields="id,v"))
    run = job.start("night")
    job.checkpoint_at_gate(run, verb)
    if verb == "TERMINATE":
        run.finish(12)
        run = job.start("night")
    assert run.finish().totals("Rows Applied", "Duplicate Rows") == (20_000, 1)
    job.assert_each_once(20_000)


KEYS = 30_000


def upsert(job, update="n = n + :n", operator="$UPDATE[3]"):
    dml = quote(f"UPD t SET {update} WHERE id = :id ELSE INS t (:id, :n)")
    job.script(f"DEFINE SCHEMA s (id VARCHAR(9), n VARCHAR(9)); APPLY {dml} TO OPERATOR ({operator} ATTR (TraceLevel = 'all')) SELECT * FROM {reader()};")


@pytest.fixture
def stock(job):
    """Half of the keys are there, and each comes twice."""
    job.sql(f"CREATE TABLE t (id int PRIMARY KEY, n int CHECK (n < 100)); INSERT INTO t SELECT generate_series(2, {KEYS}, 2), 10")
    job.write("in.txt", "".join(f"{key}|{n}\n" for n in (1, 2) for key in range(1, KEYS + 1)) + "x|1\n1|200\n")
    return job


@pytest.mark.parametrize("update, sums", [("n = n + :n", [3, 13]), ("n = :n", [2, 2])])
def test_sessions_share_the_changes_by_key(stock, update, sums):
    upsert(stock, update)
    run = stock.run(code=4).says(f"Rows Inserted: {KEYS // 2}")
    assert stock.sql("SELECT n, count(*) FROM t GROUP BY n, id % 2 ORDER BY id % 2 DESC") == [(n, KEYS // 2) for n in sums]
    assert stock.sql("SELECT sourceline - %d, sqlstate FROM t_et ORDER BY 1" % (2 * KEYS)) == [(1, "22P02"), (2, "23514")]
    assert run.totals("Rows Applied") == (2 * KEYS,)
    assert "partition 3 of" in next(stock.folder.glob("home/logs/*.out")).read_text()


def test_sessions_that_wait_for_each_other_give_way_to_one(stock):
    stock.sql("CREATE TABLE rate AS SELECT 1 AS r")
    upsert(stock, "n = :n * (SELECT r FROM rate FOR UPDATE)")
    assert stock.run(code=4).says("going on with one session").totals("Rows Applied") == (2 * KEYS,)


def test_an_error_limit_names_the_first_bad_row_of_any_partition(stock):
    stock.write("in.txt", "256|500\n" + stock.read("in.txt").decode().replace("x|1\n", "") + "9000|200\n" * 3 + "20000|200\n" * 3)
    upsert(stock, "n = :n")
    stock.run("-u", "ErrorLimit = 3", code=12).says("the first bad row is in.txt:1:")


@pytest.fixture
def half_applied(stock):
    """The job was killed between its commits: a row lock held them all up while one backend was frozen."""
    stock.write("whole.txt", stock.read("in.txt"))
    upsert(stock)
    finished = "SELECT pid FROM pg_stat_activity WHERE state = 'idle in transaction' AND query ~ 'changes, xids'"
    with stock.server.connect() as connection:
        connection.cursor().execute("BEGIN; SELECT FROM t WHERE id = 2 FOR UPDATE")
        run = stock.start("night")
        wait_until(lambda: len(stock.sql(finished)) == 2)
        backend = stock.value(finished)
        os.kill(backend, signal.SIGSTOP)
    try:
        wait_until(lambda: stock.value("SELECT count(*) FROM t_ledger WHERE direct") == 2)
        run.process.kill()
        os.kill(backend, signal.SIGTERM)
    finally:
        os.kill(backend, signal.SIGCONT)
    assert KEYS // 2 < stock.value("SELECT count(*) FROM t") < KEYS
    return stock


@pytest.mark.parametrize("server_crashes", [False, True])
def test_only_the_missing_partition_is_applied_after_a_crash(half_applied, server_crashes):
    if server_crashes:
        half_applied.server.crash()
        half_applied.server.start()
    upsert(half_applied, operator="$UPDATE")
    assert half_applied.run("night", code=4).totals("Rows Applied") == (2 * KEYS,)
    assert half_applied.sql("SELECT n, count(*) FROM t GROUP BY n ORDER BY n") == [(3, KEYS // 2), (13, KEYS // 2)]
    assert half_applied.value("SELECT count(*) FROM t_et") == 2


def test_the_missing_partition_must_come_from_the_same_input(half_applied):
    before = half_applied.sql("SELECT sum(n) FROM t")
    half_applied.write("in.txt", half_applied.read("whole.txt").replace(b"|2", b"|3"))
    half_applied.run("night", code=12).says("the input has changed")
    assert half_applied.sql("SELECT sum(n) FROM t") == before
    half_applied.write("in.txt", half_applied.read("whole.txt"))
    half_applied.run("night", code=4)
    assert half_applied.sql("SELECT n, count(*) FROM t GROUP BY n ORDER BY n") == [(3, KEYS // 2), (13, KEYS // 2)]


@pytest.mark.parametrize("operator", ["$UPDATE", "$STREAM"])
def test_an_upsert_updates_rows_that_it_could_not_insert(job, operator):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, n int, made date NOT NULL); INSERT INTO t SELECT generate_series(1, 9), 0, '2024-01-01'")
    job.write("in.txt", "".join(f"{key}|7\n" for key in range(1, 11)))
    dml = quote("UPD t SET n = :n WHERE id = :id ELSE INS t (id, n) VALUES (:id, :n)")
    job.script(f"DEFINE SCHEMA s (id VARCHAR(9), n VARCHAR(9)); APPLY {dml} TO OPERATOR ({operator}) SELECT * FROM {reader()};")
    job.run(code=4)
    assert (job.value("SELECT sum(n) FROM t"), job.sql("SELECT sourceline, sqlstate FROM t_et")) == (63, [(10, "23502")])


def test_the_missing_partition_must_be_divided_in_the_same_way(half_applied):
    half_applied.sql("CREATE UNIQUE INDEX partial ON t (n) WHERE n > 99")
    half_applied.run("night", code=12).says("keys or triggers")
    half_applied.sql("DROP INDEX partial")
    assert half_applied.run("night", code=4).totals("Rows Applied") == (2 * KEYS,)


def test_an_upsert_draws_numbers_only_for_new_rows(job):
    job.sql("CREATE SEQUENCE s; CREATE TABLE t (id int PRIMARY KEY, n int, k int); INSERT INTO t SELECT generate_series(1, 9), 0, 0")
    job.write("in.txt", "".join(f"{key}|7\n" for key in range(1, 12)))
    dml = quote("UPD t SET n = :n WHERE id = :id ELSE INS t (:id, :n, nextval('s'))")
    job.script(f"DEFINE SCHEMA s (id VARCHAR(9), n VARCHAR(9)); APPLY {dml} TO OPERATOR ($UPDATE) SELECT * FROM {reader()};")
    job.run()
    assert job.sql("SELECT id, k FROM t WHERE k > 0 ORDER BY id") == [(10, 1), (11, 2)]


def test_a_split_of_very_many_rows_is_staged_and_not_hashed(job):
    with_primary_index(job, "id INTEGER")
    assert job.load("1\n" * 600_000).says("too short to be worth hashing").totals("Rows Applied") == (1,)
