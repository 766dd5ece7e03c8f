"""Scripts' surroundings: variables, logons, secrets, logs and the sandbox."""

import json
import shutil
import stat
import subprocess

from conftest import ddl, load
from lib.rig import PASSWORD, ROOT


def test_variables_by_precedence_with_includes_and_encodings(job):
    job.sql("CREATE TABLE t (v text)")
    job.write(".twbcfg.ini", f"GlobalAttributeFile='{job.folder}/global'\nLogDirectory='{job.folder}/logs'\n")
    job.write("global", "a = 'global', b = 'global', c = 'global'")
    job.write("vars", "a = 'file'\r\nb = 'fïle'".encode("utf-16-be"))
    job.write("part", "SET c = 'set'; SET d = 'sét';".encode("utf-16-le"))
    job.write("job.tpt", """DEFINE JOB j (INCLUDE 'part';
        APPLY 'INS t (''' || @a || @b || @c || @d || ''')' TO OPERATOR ($DDL););""".encode("utf-16-le"))
    run = job.run("-v", "vars", "-u", "a='u'", "-e", "utf-16")
    assert job.value("TABLE t") == "ufïleglobalsét"
    assert (job.folder / "logs" / f"{run.id}.out").exists()


def test_a_file_that_includes_itself(job):
    job.write("job.tpt", "INCLUDE 'job.tpt';")
    job.run(code=8).says("nested more than 16 deep", "Job script compilation failed")


def test_logons_by_uri_service_and_pgpass_with_next_to_no_environment(job):
    port = job.server.port
    job.sql("CREATE TABLE t (id int)")
    job.write("in.txt", "1\n")
    job.write(".pg_service.conf", f"[warehouse]\nhost=127.0.0.1\nport={port}\ndbname=dw\nuser=loader\n")
    job.write(".pgpass", f"*:*:*:*:{PASSWORD}\n")
    (job.folder / ".pgpass").chmod(0o600)
    bare = {name: job.environment[name] for name in ["PATH", "HOME"]}
    job.script(load("$INSERTER"))
    for tdp_id in [f"postgresql://loader:{PASSWORD}@127.0.0.1:{port}/dw", "warehouse", f"127.0.0.1:{port}/dw', UserName='loader"]:
        job.run("-u", f"TdpId='{tdp_id}'", environment=bare)
    assert job.value("SELECT count(*) FROM t") == 3
    assert (job.folder / ".local/state/convoy/logs").is_dir()


def test_a_wallet_secret_reaches_only_the_server(job):
    job.sql("CREATE TABLE t (id int)")
    job.gate()
    job.write("in.txt", "1\n")
    job.write("wallet", f"other=x\nload.key = {PASSWORD}\n")
    job.environment |= {"PGPASSWORD": "wrong", "CONVOY_WALLET": "wallet", "MY_SECRET": PASSWORD}
    job.script(load(target="UserPassword = '$tdwallet(load.key)'"))
    (job.folder / "wallet").chmod(0o640)
    job.run(code=8).says("readable by you alone")
    (job.folder / "wallet").chmod(0o600)
    run = job.start()
    job.at_gate()
    kept = [path for path in (job.folder / "home").rglob("*")]
    exposed = [open(f"/proc/{pid}/{part}", "rb").read() for pid in run.workers() for part in ["cmdline", "environ"]]
    assert exposed and any(path.suffix == ".state" for path in kept)
    assert not any(PASSWORD.encode() in content for content in exposed + [path.read_bytes() for path in kept if path.is_file()])
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in kept)
    job.open_gate()
    run.finish()


def test_a_wrong_password_is_neither_retried_nor_repeated(job):
    job.script(ddl("SELECT 1"))
    run = job.run("-u", "TargetUserPassword='wr0ng', p='wr0ng', LoadErrorLimit=5", code=12).says("8017", "password authentication failed")
    assert "restart" not in run.out and "wr0ng" not in run.out


def test_the_resume_command_hides_secrets_whatever_their_names(job):
    job.script(ddl("SELECT 1", attributes="UserPassword = @x || @y"), ddl("DROP TABLE nothing"))
    job.run("-u", f"x='{PASSWORD[:4]}', y={PASSWORD[4:]}, OtherPwd='hush', t='orders', n=2", "night", code=12).says(
        """To resume the job:  tbuild -f job.tpt -u "x='****', y=*****, OtherPwd='****', t='orders', n=2" night""",
        "To give it up:      twbrmcp night")


def test_a_ddl_group_is_one_transaction_and_the_error_list_forgives(job):
    job.script(ddl("CREATE TABLE t (a INT)", "INS t (1); DROP TABLE nothing", "INS t (1 / 0)", "DROP TABLE ;", "VACUUM t", "INS t (2)",
                   attributes="ErrorList = ['3807', '22012', '3706']"))
    job.run().says("TPT10508: RDBMS error 3807", "TPT18046: Error is ignored")
    assert job.sql("TABLE t") == [(2,)]
    assert job.tables() == {"t"}


def test_logs(job):
    job.sql("CREATE TABLE t (id int)")
    run = job.load("1\n2\nx\n", code=4, target="PrivateLogName = 'mine'")
    path = next(line.split()[2] for line in run.out.splitlines() if line.startswith("Job log:"))
    assert all(json.loads(line)["format"] == 1 for line in open(path))
    assert job.command("tlogview", "-j", run.id).out == run.out
    assert job.command("convoy", "log", run.id, "-f", "mine").out == "".join(f"{line}\n" for line in run.out.splitlines() if line.startswith("$LOAD"))
    job.command("tlogview", "-l", path, "-f", "TWB_EVENTS", "-o", "events")
    events = {fields[2]: fields[8] for fields in (line.split(",") for line in job.read("events").decode().splitlines())}
    assert (events["LoadRowsInserted"], events["LoadETRows"]) == ("2", "1")
    assert job.command("tlogview", "-l", path, "-f", "*", "-w", 'TASKNAME="$FILE_READER"', "-v", "log", "-g").out.split() == ["public", "public", "TWB_SRCTGT"]
    job.command("tlogview", "-l", path, "-f", "nope", code=8)


def test_reject_exit_code(job):
    job.sql("CREATE TABLE t (id int)")
    job.write("in.txt", "x\n")
    job.script(load())
    job.run("-u", "RejectExitCode=0").says("completed successfully\n")


def test_usage_errors(job):
    job.script(ddl("SELECT 1"))
    for arguments in [["-z", "soon"], ["--nope"], ["-s", "7"], ["a/b"], ["a", "b"], ["-u", "a='open"], ["-v", "missing"]]:
        job.run(*arguments, code=8).says("Error: ")
    job.command("twbcmd", "nobody-1", "JOB", "STATUS", code=8)
    job.command("twbrmcp", "nobody").says("no unfinished run")


def test_the_example_runs_in_the_sandbox_which_keeps_its_data(job):
    shutil.copytree(ROOT / "examples/orders", job.folder, dirs_exist_ok=True)
    try:
        run = job.command("convoy", "run", "--sandbox", "-f", "load.tpt", "-v", "jobvars.txt", code=4)
        assert run.totals("Rows Applied", "Rows in Error Table 1", "Duplicate Rows") == (4, 1, 1)
        job.command("convoy", "sandbox", "stop")
        assert job.command("convoy", "sandbox", "psql", "-XAtc", "SELECT sum(amount) FROM shop.orders").out == "1229.75\n"
        assert job.sql("SELECT FROM pg_namespace WHERE nspname = 'shop'") == []
    finally:
        subprocess.run(["convoy", "sandbox", "remove"], env=job.environment, check=True)
    assert not (job.folder / "home/sandbox").exists()
