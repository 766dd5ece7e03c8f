"""Many kinds of work, each by Convoy and by the plain way of psql."""

import random
from dataclasses import replace

from lib.races import COLUMNS, FILES, FIRST_HALF, HALF_FULL, KEY, RACES, VALUES, WHOLE, Contender, Race, selected

CSV = "(FORMAT csv)"
DIGEST = "SELECT count(*), sum(hashtext(t::text)) FROM t"
LINEITEM = f"CREATE TABLE t ({COLUMNS})"
MOOD = "CREATE TYPE mood AS ENUM ('glad', 'calm', 'cross')"

# A value of each type, from the row's number n.
SAMPLES = {
    "smallint": "n % 30000", "integer": "hashint4(n)", "bigint": "hashint8extended(n, 0)", "numeric(12,2)": "random() * 1e6",
    "double precision": "random() * 1e3", "real": "random()", "boolean": "random() < 0.5", "uuid": "md5(n::text)",
    "date": "date '2000-01-01' + n % 9000", "timestamp": "timestamp '2020-01-01' + n * interval '1.5 seconds'",
    "timestamptz": "timestamptz '2020-01-01 00:00+00' + n * interval '17 seconds'", "text": "left(md5(n::text), 5 + n % 25)",
    "varchar(200)": "repeat(md5(n::text), n % 6 + 1)", "jsonb": "jsonb_build_object('id', n, 'tag', md5(n::text))",
    "integer[]": "ARRAY[n, n % 7, 3]", "inet": "inet '10.0.0.0' + n", "interval": "n * interval '1 minute'",
    "mood": "(ARRAY['glad', 'calm', 'cross'])[n % 3 + 1]",
}


def psql(*statements: str) -> str:
    return "psql -Xq1 " + " ".join(f'-c "{statement}"' for statement in statements)


def race(name: str, peer: str, ours: str, before: str = LINEITEM, result: str = DIGEST) -> Race:
    return Race(name, [Contender("psql", (peer,)), Contender("Convoy", (ours,))], before, result)


def shape(name: str, types: list[str], share: float = 1, values: list[str] | None = None, start: str = "") -> Race:
    """A load of `share` times the usual rows. `start` goes before each command."""
    file = "".join(letter for letter in name.lower() if letter.isalnum()) + ".shape"
    items = values or [f"({SAMPLES[kind]})::{kind}" for kind in types]
    FILES[file] = (f"(SELECT {', '.join(items)} FROM generate_series(1, ({{rows}} * {share})::integer) n)", CSV)
    columns = ", ".join(f"c{number} {kind}" for number, kind in enumerate(types))
    return race(name, start + psql(f"\\copy t FROM {file} {CSV}"), f"{start}convoy load {file} t", f"CREATE TABLE t ({columns})")


def random_shapes(seed: int, count: int) -> list[Race]:
    chance = random.Random(seed)
    widths = [chance.choice([3, 6, 12, 25, 50]) for _ in range(count)]
    return [shape(f"Random schema {number} of seed {seed}, {width} columns", chance.choices(list(SAMPLES), k=width), min(1, 12 / width))
            for number, width in enumerate(widths, 1)]


def named(name: str) -> Race:
    found = next(each for each in RACES if each.name == name)
    return replace(found, contenders=found.contenders[:2])


FILES["keys.csv"] = (f"(SELECT {', '.join(KEY)} FROM source WHERE linenumber = 1 AND orderkey <= {{rows}} / 8)", "(FORMAT csv, HEADER)")
FILES["changes.csv"] = (selected("linenumber = 1", instruction="'CHANGED'"), CSV)
FILES["headed.csv"] = (selected(), "(FORMAT csv, HEADER)")
FILES["quarter.jsonl"] = ("(SELECT row_to_json(s) FROM source s WHERE linenumber = 1)", WHOLE)
FILES["updates.csv"] = (selected(f"linenumber = 1 AND {FIRST_HALF}", instruction="'CHANGED'"), CSV)
COPY_IN = f"\\copy t FROM rows.csv {CSV}"
LOAD = "convoy load rows.csv t"
PARTITIONS = f"{LINEITEM} PARTITION BY HASH (orderkey); " + "; ".join(
    f"CREATE TABLE t{n} PARTITION OF t FOR VALUES WITH (MODULUS 16, REMAINDER {n})" for n in range(16))

KINDS = [
    named("Arithmetic, CASE and UPPER"),
    race("Delete", psql("CREATE TEMP TABLE s (orderkey bigint, linenumber int)", "\\copy s FROM keys.csv (FORMAT csv, HEADER)",
                        "DELETE FROM t USING s WHERE (t.orderkey, t.linenumber) = (s.orderkey, s.linenumber)"),
         "convoy load keys.csv t --mode delete", HALF_FULL),
    race("Replace", psql("DELETE FROM t", COPY_IN), LOAD + " --mode replace", "CREATE TABLE t AS TABLE source"),
    race("Upsert", psql("CREATE TEMP TABLE s (LIKE t)", f"\\copy s FROM changes.csv {CSV}", f"INSERT INTO t TABLE s ON CONFLICT "
                        f"({', '.join(KEY)}) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in VALUES)}"),
         "convoy load changes.csv t --mode upsert", HALF_FULL),
    race("Update", psql("CREATE TEMP TABLE s (LIKE t)", f"\\copy s FROM updates.csv {CSV}",
                        f"UPDATE t SET {', '.join(f'{name} = s.{name}' for name in VALUES)} FROM s "
                        "WHERE (t.orderkey, t.linenumber) = (s.orderkey, s.linenumber)"),
         "convoy load updates.csv t --mode update", HALF_FULL),
    race("CSV", psql(COPY_IN), LOAD),
    race("Text, by tdload", psql("\\copy t FROM rows.txt (DELIMITER '|')"), "tdload -f rows.txt -t t -d '|'"),
    named("BTEQ import"),
    named("Parquet load"),
    shape("Long quoted text", ["integer", "text"], 0.15, ["n", """repeat(md5(n::text) || E' said "so",\\n', 20)"""]),
    shape("Two integers", ["integer", "integer"], 4, ["n", "n % 1000"]),
    shape("300 floats", ["double precision"] * 300, 0.02),
    shape("Local times", ["integer", "timestamptz", "timestamptz"], 2,
          ["n", *(f"timestamp '2020-01-01' + n * interval '{gap} seconds'" for gap in (17, 31))], "PGTZ=Europe/Berlin "),
    shape("Enum, array, inet and jsonb", ["integer", "mood", "integer[]", "inet", "jsonb"]),
    race("From a pipe", "cat rows.csv | " + psql(f"\\copy t FROM pstdin {CSV}"), "cat rows.csv | convoy load - t"),
    race("From gzip", "gzip -dc rows.csv.gz | " + psql(f"\\copy t FROM pstdin {CSV}"), "convoy load rows.csv.gz t"),
    race("From zstd", "zstd -dc rows.csv.zst | " + psql(f"\\copy t FROM pstdin {CSV}"), "convoy load rows.csv.zst t"),
    race("A table with rows and two indexes", psql(COPY_IN), LOAD,
         f"{LINEITEM}; INSERT INTO t (orderkey, partkey) SELECT -orderkey, partkey FROM source WHERE linenumber = 1;"
         "CREATE INDEX ON t (orderkey); CREATE INDEX ON t (partkey)"),
    race("16 hash partitions", psql(COPY_IN), LOAD, PARTITIONS),
    race("A new table", psql(LINEITEM, "\\copy t FROM headed.csv (FORMAT csv, HEADER)"), "convoy load headed.csv t --create",
         "SELECT", "SELECT count(*), sum(price) FROM t"),
    named("A JSON array"),
    race("JSON Lines", psql("CREATE TEMP TABLE s (d json)", f"\\copy s FROM quarter.jsonl {WHOLE}",
                            "INSERT INTO t SELECT r.* FROM s, json_populate_record(NULL::t, d) r"), "convoy load quarter.jsonl t"),
    replace(named("Table to table"), contenders=[
        Contender("psql", ('psql -Xqc "COPY source TO STDOUT (FORMAT binary)" | psql -Xqc "COPY t FROM STDIN (FORMAT binary)"',)),
        named("Table to table").contenders[1]]),
    race("Export as CSV", psql("\\copy source TO out.txt (FORMAT csv, HEADER)"), "convoy export source out.txt", result="out.txt"),
    race("Export as JSON Lines", psql("\\copy (SELECT row_to_json(s) FROM source s) TO out.txt"),
         "convoy export source out.txt --format jsonl", result="out.txt"),
    race("Export to a pipe", psql("\\copy source TO pstdout (FORMAT csv, HEADER)") + " | cat > out.txt",
         "convoy export source - | cat > out.txt", result=""),
    race("Export to gzip", psql("\\copy source TO pstdout (FORMAT csv, HEADER)") + " | gzip > out.csv.gz",
         "convoy export source out.csv.gz", result=""),
    race("Export to zstd", psql("\\copy source TO pstdout (FORMAT csv, HEADER)") + " | zstd > out.csv.zst",
         "convoy export source out.csv.zst", result=""),
]
