"""Case and trailing blanks do not count in a script's keys and SET rows, and NULLs collide."""

import pytest
from conftest import ddl, export, load, numbered, quote, reader, to_file

BLIND = 'upper(rtrim(k)) COLLATE "C"'
SPECIFIC = 'rtrim(k) COLLATE "C"'
SET = ", CONSTRAINT convoy_set CHECK (true)"
PRIMARY_INDEX = ", CONSTRAINT convoy_primary_index CHECK (true)"
COUNTS = ("Rows Applied", "Rows in Error Table 2", "Duplicate Rows")
INDEXES = "SELECT pg_get_indexdef(indexrelid), indexrelid FROM pg_index WHERE indrelid = 't'::regclass"


def key(*parts, nulls="k IS NULL"):
    """The indexes that CREATE TABLE makes for a unique key."""
    return f"""; CREATE UNIQUE INDEX t_key ON t ({', '.join(f'({part})' for part in parts)});
      CREATE UNIQUE INDEX t_second ON t ({', '.join(f'(ARRAY[{part}])' for part in parts)}) WHERE {nulls}"""


def change(job, dml, content, operator="$UPDATE", options="", code=0):
    job.write("in.txt", content)
    job.script(f"""DEFINE SCHEMA s (k VARCHAR(9), n VARCHAR(9));
      APPLY {quote(dml)} {options} TO OPERATOR ({operator} ATTR (TraceLevel = 'all')) SELECT * FROM {reader()};""")
    return job.run(code=code)


def log_of(job):
    return "".join(path.read_text() for path in job.folder.glob("home/logs/*.out"))


@pytest.mark.parametrize("table, kept, counts", [
    ("(k varchar(9), n int)" + key(BLIND), ["abc", None], (2, 2, 3)),
    (f"(k char(9), n int{SET})" + key(BLIND), ["abc", None], (2, 2, 3)),
    ('(k varchar(9) COLLATE "POSIX", n int)' + key(SPECIFIC), ["abc", "ABC", "Abc", None], (4, 1, 2)),
    ("(k varchar(9) UNIQUE, n int)", ["abc", "ABC", "abc ", "Abc", None, None], (6, 0, 1)),
])
def test_the_first_row_wins_a_key(job, table, kept, counts):
    job.sql(f"CREATE TABLE t {table}")
    run = job.load("abc|1\nABC|2\nabc |1\nAbc|1\n|4\n|5\n|4\n", code=4 if counts[1] else 0)
    assert run.totals(*COUNTS) == counts
    stored = [row[0] for row in job.sql("SELECT k::text FROM t")]
    assert sorted(stored, key=repr) == sorted(kept, key=repr)
    assert job.value("SELECT n FROM t WHERE k IS NULL ORDER BY n") == 4


@pytest.mark.parametrize("one, other", [("abc", "ABC  "), ("a longer text", "A Longer Text"), ("émile", "ÉMILE"), ("мир", "Мир"),
                                        ("ıſ", "is"), ("ἀ", "Ἀ")])
def test_load_drops_rows_that_differ_only_in_case(job, one, other):
    job.sql(f"CREATE TABLE t (k text, v text{PRIMARY_INDEX})")
    run = job.load("".join(f"{k}|{'v' * 80}\n" for k in [one, "else", other]))
    assert run.totals(*COUNTS) == (2, 0, 1)
    assert set(job.sql("SELECT k FROM t")) == {(one,), ("else",)}


def test_distinct_rows_beyond_ascii_are_not_staged(job):
    job.sql(f"CREATE TABLE t (k text, v text{PRIMARY_INDEX})")
    run = job.load("".join(f"{k}|{'v' * 80}\n" for k in ["мир", "мор", "東", "西", "é", "è", "e", "Straße"]))
    assert run.totals(*COUNTS) == (8, 0, 0)
    assert "staging" not in run.out


@pytest.mark.parametrize("kind, applied", [("text", 1), ('text COLLATE "C"', 1), ('text COLLATE "POSIX"', 2)])
def test_inserter_drops_the_twins_of_stored_rows(job, kind, applied):
    job.sql(f"CREATE TABLE t (k {kind}, n int{SET}); INSERT INTO t VALUES ('é', 1)")
    assert job.load("é|1\né |1\nÉ|1\nb|1\n", operator="$INSERTER").totals("Rows Applied") == (applied,)


@pytest.mark.parametrize("variable, marks, applied", [
    ("DefaultCaseSpec = 'No'", "", 1), ("DefaultCaseSpec = 'Yes'", "", 2), ("DefaultCaseSpec = 'Yes'", PRIMARY_INDEX, 1),
    ("SQLDialect = 'PostgreSQL'", PRIMARY_INDEX, 3), ("SQLDialect = 'PostgreSQL'", SET, 1)])
def test_job_variables_say_which_rows_are_identical(job, variable, marks, applied):
    job.sql(f"CREATE TABLE t (k text, n int UNIQUE{marks})")
    job.write("in.txt", "a|\nA|\na |\n")
    job.script(load())
    assert job.run("-u", variable).totals(*COUNTS) == (applied, 0, 3 - applied)


def test_a_text_key_is_rebuilt_and_a_null_in_it_stays_direct(job):
    job.sql("CREATE TABLE t (k varchar(9), v text, n int NOT NULL DEFAULT 1)" + key(BLIND) + f"; CREATE INDEX ON t (({BLIND}), n)")
    before = dict(job.sql(INDEXES))
    options = {"insert": "INS t (k, v) VALUES (:k, :v)", "fields": "k,v"}
    run = job.load(numbered(1, 17_000) + "|none\n", **options)
    after = dict(job.sql(INDEXES))
    assert "staging" not in run.out
    assert after.keys() == before.keys() and set(after.values()).isdisjoint(before.values())
    job.sql("TRUNCATE t")
    run = job.load("a|first\n" + numbered(1, 17_000) + "A|second\n", code=4, **options)
    assert run.totals(*COUNTS) == (17_001, 1, 0)
    assert (job.sql("SELECT k, v FROM t_uv"), dict(job.sql(INDEXES)).keys()) == ([("A", "second")], before.keys())


@pytest.mark.parametrize("operator", ["$UPDATE", "$STREAM"])
def test_inserts_meet_twins_and_keys(job, operator):
    job.sql("CREATE TABLE t (k varchar(9), n int)" + key(BLIND) + "; INSERT INTO t VALUES ('a', 1)")
    change(job, "INS t (:k, :n)", "A|1\nA|2\nb|1\nB |1\nB|2\n|1\n|1\n|2\n", operator, "IGNORE DUPLICATE ROWS", code=4)
    assert job.sql("SELECT * FROM t ORDER BY k") == [("a", 1), ("b", 1), (None, 1)]
    assert job.sql(f"SELECT sourceline FROM t_{'uv' if operator == '$UPDATE' else 'et'} ORDER BY 1") == [(2,), (5,), (8,)]


@pytest.mark.parametrize("operator", ["$UPDATE", "$STREAM"])
@pytest.mark.parametrize("value, total", [("n + :n", 6), (":n", 3)])
def test_an_upsert_finds_its_key_in_any_spelling(job, operator, value, total):
    job.sql(f"CREATE TABLE t (k varchar(9), n int{SET})" + key(BLIND) + "; INSERT INTO t VALUES ('abc', 1), ('one', 0)")
    change(job, f"UPD t SET n = {value} WHERE k = :k ELSE INS t (:k, :n)", "ABC|2\nnew|3\nAbc |3\nNEW|3\nONE|7\n", operator)
    assert job.sql("SELECT * FROM t ORDER BY k") == [("abc", total), ("new", total), ("one", 7)]
    assert "t is changed by folding" in log_of(job)


def test_all_spellings_of_a_key_go_to_one_session(job):
    job.sql("CREATE TABLE t (k varchar(9), n int)" + key(BLIND))
    rows = "".join(f"k{n}|1\n" for n in range(25_000)) + "".join(f"K{n} |2\n" for n in range(25_000))
    change(job, "UPD t SET n = n * 10 + :n WHERE k = :k ELSE INS t (:k, :n)", rows, "$UPDATE[2]")
    assert job.sql("SELECT left(k, 1), n, count(*) FROM t GROUP BY 1, 2") == [("k", 12, 25_000)]
    assert "partition 2 of" in log_of(job)


def test_a_plain_key_stays_exact_through_a_view(job):
    job.sql("""CREATE TABLE base (n int, name varchar(9) PRIMARY KEY); INSERT INTO base VALUES (0, 'a'), (0, 'A');
      CREATE VIEW inner_view AS TABLE base; CREATE VIEW t AS SELECT name AS k, n FROM inner_view""")
    change(job, "UPD t SET n = :n WHERE k = :k", "a|1\n")
    assert job.sql("SELECT * FROM t ORDER BY n") == [("A", 0), ("a", 1)]


@pytest.mark.parametrize("constraint", ["", ", UNIQUE (k)", ", PRIMARY KEY (k)"])
def test_the_one_line_command_finds_and_obeys_the_key(job, constraint):
    job.sql(f"CREATE TABLE t (k varchar(9), n int{constraint})" + key(BLIND) + "; INSERT INTO t VALUES ('abc', 1), ('x', 1)")
    for mode, rows, expected in [("upsert", "ABC,2\nnew,3\nNEW,4\nX,5\n", [("abc", 2), ("new", 4), ("x", 5)]),
                                 ("update", "Abc,6\n", [("abc", 6), ("new", 4), ("x", 5)]),
                                 ("delete", "New,0\nX,0\n", [("abc", 6)])]:
        job.write("in.csv", "k,n\n" + rows)
        job.convoy("load", "in.csv", "t", "--mode", mode)
        assert job.sql("SELECT * FROM t ORDER BY k") == expected


@pytest.mark.parametrize("dialect, expected", [("Teradata", "off"), ("PostgreSQL", "on")])
def test_joins_on_case_blind_text_are_kept_from_sorting(job, dialect, expected):
    job.sql("CREATE TABLE t (setting text)")
    query = "SELECT current_setting('enable_mergejoin')"
    job.script(ddl("INSERT INTO t " + query), to_file() + export(query))
    job.run("-u", f"SQLDialect = '{dialect}'")
    assert job.value("TABLE t") == expected
    assert job.read("out.txt") == f"{expected}\n".encode()


@pytest.mark.parametrize("locale, groups, pairs", [("LOCALE 'C.UTF-8'", 3, 14), ("LOCALE 'C'", 4, 10), ("LOCALE 'C' ENCODING 'LATIN1'", 4, 10)])
@pytest.mark.parametrize("index", ["", f"CREATE INDEX ON s (({BLIND}))"])
def test_joins_and_groups_agree_with_and_without_an_index(job, locale, groups, pairs, index):
    for statement in ["DROP DATABASE IF EXISTS other WITH (FORCE)", f"CREATE DATABASE other OWNER loader TEMPLATE template0 {locale}"]:
        job.server.admin(statement)
    job.sql(f"""CREATE TABLE t (n bigint); CREATE TABLE s (k varchar(9)); {index};
        INSERT INTO s VALUES ('a'), ('A  '), ('\xe9'), ('\xe9 '), ('\xc9'), (' a'), (NULL)""", database="other")
    job.script(ddl("INSERT INTO t SELECT COUNT(*) FROM (SELECT k FROM s WHERE k IS NOT NULL GROUP BY k) AS g",
                   "INSERT INTO t SELECT COUNT(*) FROM s AS a JOIN s AS b ON a.k = b.k"))
    job.environment["PGDATABASE"] = "other"
    job.run()
    assert job.sql("TABLE t", database="other") == [(groups,), (pairs,)]
