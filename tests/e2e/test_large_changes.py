"""Work that takes another way once it is large."""

import pytest
from conftest import numbered, wait_until

ROWS = 6000  # More than is worth staging.


@pytest.fixture
def old_rows(job):
    job.sql("CREATE TABLE t (id int PRIMARY KEY, pad text); INSERT INTO t VALUES (1, 'old'), (-1, 'old')")
    job.write("in.txt", numbered(1, ROWS))
    return job


REPLACE = ["load", "in.txt", "t", "--mode", "replace", "--header", "no", "--job", "night"]


def test_a_replacement_is_copied_in_one_transaction(old_rows):
    job = old_rows
    job.gate("new.id = 5000")
    run = job.start(*REPLACE, command="convoy")
    job.at_gate()
    assert job.value("SELECT count(*) FROM t WHERE pad = 'old'") == job.value("SELECT count(*) FROM t") == 2
    assert job.server.admin("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND query ~ 'COPY'")
    job.open_gate()
    run.finish(0)
    job.assert_each_once(ROWS)
    assert job.tables() == {"t"}


@pytest.mark.parametrize("verb, code, rows", [("CHECKPOINT", 0, ROWS), ("TERMINATE", 12, 2)])
def test_a_part_of_a_replacement_is_never_committed(old_rows, verb, code, rows):
    job = old_rows
    job.write("in.txt", numbered(1, 5 * ROWS))
    job.gate("new.id = 5")
    run = job.start(*REPLACE, command="convoy")
    job.checkpoint_at_gate(run, verb)
    run.finish(code)
    assert job.value("SELECT count(*) FROM t") == (5 * rows if code == 0 else rows)


def test_a_replacement_with_a_repeated_key_or_no_good_row(old_rows):
    job = old_rows
    job.sql("ALTER TABLE t ADD CHECK (id < 2)")
    job.write("in.txt", numbered(2, ROWS))
    job.convoy(*REPLACE, "--max-errors", "9999", code=12).says("no rows to put in place")
    assert job.value("SELECT count(*) FROM t") == 2
    job.sql("ALTER TABLE t DROP CONSTRAINT t_id_check")
    job.write("in.txt", numbered(1, ROWS) + "7|again\n")
    job.convoy(*REPLACE, "--max-errors", "1", code=4)
    job.assert_each_once(ROWS)
    assert job.value("SELECT count(*) FROM t WHERE pad IN ('old', 'again')") == 0


@pytest.mark.parametrize("retry", [[], ["-z", "5"]])
def test_a_replacement_that_has_committed_is_not_made_again(old_rows, retry):
    job = old_rows
    job.gate("new.id = 5000")
    run = job.start(*REPLACE, "--allow-empty", command="convoy")
    job.at_gate()
    # The coordinator cannot drop the ledger, and is killed between the commit and its own end.
    with job.server.connect() as reader:
        reader.autocommit = False
        ledger = next(name for name in job.tables() if "ledger" in name and "work" not in name)
        reader.cursor().execute(f"LOCK TABLE {ledger} IN ACCESS SHARE MODE")
        job.open_gate()
        wait_until(lambda: job.value("SELECT count(*) FROM t") == ROWS)
        run.process.kill()
        run.process.wait()
    job.sql("INSERT INTO t VALUES (0, 'since')")
    job.convoy(*REPLACE, "--allow-empty", *retry)
    assert job.value("SELECT count(*) FROM t") == ROWS + 1


def test_a_hot_key_with_a_trigger_that_notes_the_time_is_written_once(job):
    job.sql("""CREATE TABLE t (id int PRIMARY KEY, v text, changed timestamptz);
        CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.changed = now(); RETURN NEW; END';
        CREATE TRIGGER touch BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION touch()""")
    job.write("in.csv", "id,v\n2,once\n" + "".join(f"1,x{n}\n" for n in range(2000)))
    job.convoy("load", "in.csv", "t", "--mode", "upsert").says("2 inserted", "1,999 updated")
    assert job.sql("SELECT id, v, changed IS NOT NULL FROM t ORDER BY id") == [(1, "x1999", True), (2, "once", False)]
    assert job.value("SELECT pg_relation_size('t')") == 8192


def test_repeated_keys_do_not_each_scan_the_table(job):
    job.sql("CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1); CREATE TABLE t (id int PRIMARY KEY, p int REFERENCES p)")
    job.write("in.csv", "id,p\n" + "".join(f"{n if n % 100 else n - 1},{2 if n % 20000 == 1 else 1}\n" for n in range(1, 200001)))
    job.convoy("load", "in.csv", "t", code=4).says("2,000 dropped as identical")
    wait_until(lambda: job.value("SELECT pg_stat_get_tuples_inserted('t'::regclass)") >= 197990)
    assert job.value("SELECT pg_stat_get_numscans('t'::regclass)") < 20
