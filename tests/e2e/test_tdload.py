"""tdload, by flags and by variable files."""

from lib.rig import PASSWORD


def test_a_file_by_flags(job):
    job.sql("CREATE SCHEMA shop; CREATE TABLE shop.t (id int, v text)")
    job.write("in.txt", b'head\n1\t"Zo\xeb"\n1\t"Zo\xeb"\nx\ty\n')
    arguments = ["-f", "in.txt", "-u", "loader", "-h", f"127.0.0.1:{job.server.port}", "-c", "LATIN1_0A", "-t", "t",
                 "-d", "TAB", "-L", "logs", "-r", "state", "--TargetMaxSessions", "4", "--targetworkingdatabase", "shop",
                 "--SourceSkipRows=1", "--DCPQuotedData", "Optional", "--DefaultStagingTable", "name_1"]
    run = job.command("tdload", *arguments, "-p", PASSWORD).says("Job name_1 completed successfully", "DefaultStagingTable has no effect")
    assert run.totals("Rows Applied", "Rows in Error Table 1", "Duplicate Rows") == (2, 1, 0)
    job.command("tdload", *arguments, "--RejectExitCode", "4", "--UpdateTraceLevel", "None", code=4).says("$UPDATE: Rows Inserted: 2")
    assert job.texts("TABLE shop.t") == ["(1,Zoë)"] * 4
    job.write("in.txt", "head\n1,a\n")
    shown = job.command("tdload", *arguments, "--SourceUserPassword", "unused1", f"-Sp{PASSWORD}", code=12).says("To run it again", "malformed").out
    assert PASSWORD not in shown and "unused1" not in shown
    for typo in ["--dryrun", "--Dry-Run", "--dry", "--dry_run"]:
        job.command("tdload", *arguments[:-1], typo, "name_1", code=8).says("did you mean --dry-run?")
    job.command("tdload", "-f", "in.txt", "--SourceTable", "t", "-t", "t", code=8).says("one source")


def test_tables_and_files_by_variable_files(job):
    job.sql("CREATE TABLE t (id int, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    job.other_database("CREATE TABLE same (v text, id int); CREATE TABLE renamed (n bigint, word text)")
    other = f"TargetTdpId='127.0.0.1:{job.server.port}/other',\n"
    for variables in ["SourceTable='t',\nTargetTable='same'", "SourceTable='t',\nt='renamed'",
                      "SourceSelectStmt='SEL id * 10, v || 'x' FROM t WHERE v = 'a'',\nTargetTable='renamed'",
                      "SourceSelectStmt='SEL id FROM t WHERE v <> '' AND id = 2',\nTargetTable='same',\nInsertStmt='INS same ('k', :id)'"]:
        job.write("vars", other + variables)
        job.command("tdload", "-j", "vars", "tdload_job_1")
    assert job.sql("TABLE same", database="other") == [("a", 1), ("b", 2), ("k", 2)]
    assert job.sql("TABLE renamed", database="other") == [(1, "a"), (2, "b"), (10, "ax")]
    job.write("vars", "SourceSelectStmt='SEL v FROM t WHERE v <> '' AND v = ''',\nTargetFileName='out.txt'")
    assert "note" not in job.command("tdload", "-j", "vars", "tdload_job_1").out and job.read("out.txt") == b""
    job.command("tdload", "--SourceTable", "t", "--TargetFileName", "out.txt", "-d", "|")
    assert job.read("out.txt") == b"1|a\n2|b\n"
    job.write("vars", "SelectStmt = 'SELECT * FROM t WHERE v = ''b''' TargetFileName = 'out.txt'")
    job.command("tdload", "-j", "vars")
    assert job.read("out.txt") == b"2,b\n"


def test_a_list_of_files_is_refused_and_not_cut_to_its_first(job):
    job.sql("CREATE TABLE t (id int)")
    for name in "ab":
        job.write(name, "1\n")
    job.write("vars", "SourceFileName = ['a', 'b'], TargetTable = 't'")
    job.command("tdload", "-j", "vars", code=8).says("one value for SourceFileName")
    assert job.value("SELECT count(*) FROM t") == 0
