"""What a person sees: progress, the summary, the wizard and help."""

import os
import pty
import re
import stat
import subprocess

from lib.rig import PASSWORD


def on_terminal(job, *arguments, until=None, then=None):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(arguments, cwd=job.folder, env={**job.environment, "TERM": "xterm"}, stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = ""
    with open(ours, "rb", buffering=0) as terminal:
        try:
            while True:
                shown += terminal.read(4096).decode()
                if until and re.search(until, shown):
                    until = then()
        except OSError:
            assert process.wait() in (0, 4), shown
    return shown


def test_progress_and_a_summary_on_a_terminal_alone(job):
    job.sql("CREATE TABLE t (id int, pad text)")
    job.write("in.csv", "id,pad\nx,y\n" + "".join(f"{n},{'x' * 2000}\n" for n in range(1, 8001)))
    job.gate("new.id = 7000")
    line = r" [1-9]\d%  [\d,]+ rows  [\d,]+ rows/s  1 rejected  [\d.]+ s left"
    shown = on_terminal(job, "convoy", "load", "in.csv", "t", "--workers", "1", until=f"(?s)({line}.*){{8}}", then=job.open_gate)
    assert "t: 8,001 rows read, 8,000 applied, 1 rejected" in shown and "Bottleneck: server" in shown and "Phase" not in shown
    assert not re.search("left[^\r]", shown)
    piped = job.output("convoy", "load", "in.csv", "t", code=4)
    assert b"\r" not in piped and b"\x1b" not in piped and b"8,000 applied" in piped


def test_a_slow_source_is_named_as_the_bottleneck(job):
    assert "Bottleneck: reading" in on_terminal(job, "convoy", "export", "SELECT pg_sleep(1)", "out.csv")


def test_the_wizard_writes_a_job_that_runs(job):
    job.write("My Sales.csv", b"Day;Shop\n01/02/2024;Zo\xeb\n")
    uri = f"postgresql://loader:{PASSWORD}@127.0.0.1:{job.server.port}/dw"
    answers = ["", uri, "missing.csv", "My Sales.csv", "", "", "", "2", "--nonsense", "--type nosuch=int", "--type shop=int", "--type shop=varchar(9)", "", ""]
    shown = job.output("convoy", "wizard", given="\n".join([*answers, ""]).encode()).decode()
    assert "no such file" in shown and "2024-01-02  Zoë" in shown and PASSWORD not in shown and not job.tables()
    assert PASSWORD.encode() not in job.read("load_my_sales.vars")
    assert stat.S_IMODE((job.folder / "load_my_sales.vars").stat().st_mode) == 0o600
    job.run("-f", "load_my_sales.tpt", "-v", "load_my_sales.vars")
    assert job.texts("TABLE my_sales") == ["(2024-01-02,Zoë)"]

    job.output("convoy", "wizard", "--db", "dw", given=b"e\nmy_sales\n\nload_my_sales\n\n", code=8)
    job.output("convoy", "wizard", "--db", "dw", given=b"e\nmy_sales\n\n\n")
    job.run("-f", "export_my_sales.tpt", "-v", "export_my_sales.vars")
    assert job.read("my_sales.csv").decode() == "day,shop\n2024-01-02,Zoë\n" and b"$LOAD" in job.read("load_my_sales.tpt")


def test_a_wrong_option_is_named_with_the_nearest(job):
    job.convoy("load", "a", "t", "--craete", code=8).says("did you mean --create?")
    job.convoy("load", "a", "t", "--mode", "merge", code=8).says("append, upsert")
    assert "s3cret" not in job.convoy("load", "a", "t", "--db", "postgresql://u:s3cret/x@127.0.0.1/d", code=8).out
