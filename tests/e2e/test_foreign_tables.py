"""Foreign tables may be read, but not written: their rows would commit apart from the ledger."""

import pytest
from conftest import ddl, export, load, to_table


@pytest.fixture(autouse=True)
def tables(job):
    job.other_database("CREATE TABLE remote (id int); INSERT INTO remote VALUES (1)")
    job.server.admin(f"""CREATE EXTENSION postgres_fdw;
      CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '{job.server.folder}', port '{job.server.port}', dbname 'other');
      CREATE USER MAPPING FOR loader SERVER s OPTIONS (user 'loader', password_required 'false');
      GRANT USAGE ON FOREIGN SERVER s TO loader""")
    job.sql("""CREATE TABLE parted (id int) PARTITION BY RANGE (id); CREATE TABLE parent (id int);
      CREATE TABLE near PARTITION OF parted FOR VALUES FROM (0) TO (10);
      CREATE TABLE middle PARTITION OF parted DEFAULT PARTITION BY RANGE (id);
      CREATE FOREIGN TABLE far PARTITION OF middle DEFAULT SERVER s OPTIONS (table_name 'remote');
      CREATE FOREIGN TABLE child () INHERITS (parent) SERVER s OPTIONS (table_name 'remote');
      CREATE FOREIGN TABLE f (id int) SERVER s OPTIONS (table_name 'remote');
      CREATE VIEW inner_view AS TABLE parted; CREATE VIEW outer_view AS TABLE inner_view;
      CREATE VIEW ruled AS TABLE near; CREATE RULE r AS ON INSERT TO ruled DO INSTEAD INSERT INTO f VALUES (new.id);
      CREATE VIEW reading AS SELECT id FROM near WHERE id IN (SELECT id FROM f)""")


@pytest.mark.parametrize("operator", ["$LOAD", "$INSERTER", "$UPDATE", "$STREAM", "$DDL"])
def test_writing_is_refused_before_anything_is_made(job, operator):
    before = job.tables()
    job.write("in.txt", "20\n")
    for table, foreign in [("f", "f is a foreign table"), ("parted", "foreign table far"), ("parent", "foreign table child"),
                           ("outer_view", "foreign table far"), ("ruled", "foreign table f,")]:
        job.script(ddl(f"INSERT INTO {table} VALUES (20)") if operator == "$DDL" else load(operator, table=table))
        job.run(table, code=12).says(foreign, "connect to the database that holds the rows")
    assert job.tables() == before and job.sql("TABLE remote", database="other") == [(1,)]


def test_reading_and_local_partitions_are_fine(job):
    job.script(to_table("INSERT INTO near VALUES (:id);") + export("SELECT id FROM f") + ";", ddl("INSERT INTO near SELECT id + 1 FROM f"))
    job.run()
    job.load("3\n", operator="$INSERTER", table="reading")
    assert job.sql("TABLE near ORDER BY 1") == [(1,), (2,), (3,)]
