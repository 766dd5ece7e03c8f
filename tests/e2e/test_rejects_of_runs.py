"""convoy rejects tells runs apart, though each job has a home of its own."""

import json
import re
import shutil

from conftest import ddl
from test_takeover import elsewhere


def rejects(job, *options):
    return job.output("convoy", "rejects", "t", *options)


def load_on(machine, rows):
    machine.write("in.csv", "id,v\n" + rows)
    return machine.convoy("load", "in.csv", "t", code=4)


def test_loads_from_new_and_copied_homes(job):
    job.sql("CREATE TABLE t (id int, v text)")
    first, second, copy = elsewhere(job), elsewhere(job), elsewhere(job)
    monday = load_on(first, "1,a\nx,monday\n")
    tuesday = load_on(second, "2,b\ny,tuesday\n")
    shutil.copytree(second.folder / "home", copy.folder / "home")
    wednesday = load_on(second, "3,c\nz,wednesday\n")
    thursday = load_on(copy, "4,d\nw,thursday\n")
    assert all(re.fullmatch(r".+-\d+", run.id) for run in (monday, tuesday, wednesday, thursday))
    assert rejects(job) == rejects(first) == rejects(second) == b"w,thursday\n"
    assert rejects(copy) == b"id,v\nw,thursday\n"
    assert rejects(job, "--job", monday.id) == b"x,monday\n"
    assert rejects(copy, "--job", tuesday.id) == b"id,v\ny,tuesday\n"
    assert rejects(copy, "--job", wednesday.id) == b"z,wednesday\n"


def test_a_run_that_was_resumed_elsewhere(job):
    job.sql("CREATE TABLE t (id int, v text)")
    load_on(elsewhere(job), "0,a\nw,older\n")
    # Every session must be held, or the others could finish the file before the command comes.
    job.gate("NEW.id >= 3000")
    job.write("in.csv", "id,v\nx,early\n" + "".join(f"{n},{n:02000}\n" for n in range(1, 30001)) + "y,late\n")
    arguments = ["load", "in.csv", "t", "-z", "60", "--report", "report.json"]
    began = job.start(*arguments, command="convoy")
    job.checkpoint_at_gate(began, "TERMINATE")
    began.finish(12)
    assert rejects(job) == b"id,v\nx,early\n"
    other = elsewhere(job, "in.csv")
    resumed = other.convoy(*arguments, code=4).says("Resuming")
    report = json.loads(other.read("report.json"))
    assert (report["job"], report["first_job"]) == (resumed.id, began.id)
    both = b"x,early\ny,late\n"
    assert rejects(job) == rejects(other) == rejects(other, "--job", resumed.id) == b"id,v\n" + both
    stranger = elsewhere(job)
    assert rejects(stranger) == rejects(stranger, "--job", began.id) == both
    stranger.convoy("rejects", "t", "--job", resumed.id, code=8).says("the id of its first job", began.id)


def test_the_tries_that_an_earlier_release_recorded_apart(job):
    """Its error tables have each try's own id, and only the logs join them."""
    job.sql("CREATE TABLE t (id int, v text)")
    load_on(job, "1,a\nx,first\n")
    job.sql("""UPDATE t_et SET jobid = 'night-1';
      INSERT INTO t_et (jobid, sourcefile, sourceline, dataparcel) SELECT 'night-2', sourcefile, 2, 'w,other' FROM t_et""")
    job.sql("INSERT INTO t_et (jobid, sourcefile, sourceline, dataparcel) SELECT 'night-3', max(sourcefile), 9, 'y,second' FROM t_et")
    for name, first in [("night-1", "night-1"), ("night-2", "night-2"), ("night-3", "night-1")]:
        entry = {"format": 1, "time": "2026-01-01T00:00:00.000Z", "job": name, "step": "", "task": "", "log": "CONVOY_RUN",
                 "console": False, "text": first}
        job.write(f"home/logs/{name}.out", json.dumps(entry) + "\n")
    assert rejects(job) == rejects(job, "--job", "night-1") == b"x,first\ny,second\n"
    assert rejects(job, "--job", "night-2") == b"w,other\n"


def test_ids_go_up_though_the_clock_is_set_back(job):
    job.script(ddl("SEL 1"))
    (job.folder / "home").mkdir()
    job.write("home/sequence", "9000000000000000\n")
    assert [job.run("night").id for _ in range(2)] == ["night-9000000000000001", "night-9000000000000002"]
