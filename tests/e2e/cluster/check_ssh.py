"""Starting workers by ssh, where their rows go, and who may talk to them."""

import gzip
import os
import re
import shutil
import signal
import socket
import struct
from contextlib import suppress

import pytest
import zmq
from conftest import ddl, export, load, numbered, to_file, wait_until
from lib.hosts import HEAD, NAMES, address, shell
from lib.rig import BIN, PASSWORD
from test_archives import tar_of

from .conftest import ALL, gate_on, senders, spread


def all_at_gate(job):
    wait_until(lambda: job.value("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == 3)


def test_hosts_share_the_members_of_an_archive(job, hosts):
    spread(job)
    job.write("in.txt", gzip.compress(tar_of({str(n): numbered(n * 2000 + 1, n * 2000 + 2000) for n in range(12)}), 1))
    job.run(*ALL).says("Total files processed: 12.")
    job.assert_each_once(24_000)
    assert len(senders(job)) > 1


@pytest.mark.skipif(not (BIN / "convoy-arrow").exists(), reason="needs Apache Arrow")
def test_hosts_share_the_row_groups_of_a_parquet_file(job, hosts):
    spread(job, rows=0, file="in.parquet")
    job.convoy("export", """SELECT id, (SELECT string_agg(md5(id || '-' || n), '') FROM generate_series(1, 60) n) AS pad
        FROM generate_series(1, 40000) id""", "in.parquet")
    job.write("job.tpt", job.read("job.tpt").replace(b"Delimited", b"Parquet"))
    job.run(*ALL).says("Total files processed: 1.")
    job.assert_each_once(40_000)
    assert len(senders(job)) > 1


def test_workers_are_spread_by_the_hosts_shares(job, hosts):
    spread(job, operator="$LOAD[6]")
    job.gate()
    job.write("hosts", "\ufeff# the loaders\r\nn1:3\r\n\r\nn2  # one\r\nn2\r\nroot@n3\u00a0")
    job.environment |= {"DATABASE_URL": f"postgres://loader:{PASSWORD}@head/dw", "CONVOY_SSH": "LC_ALL=C " + job.environment["CONVOY_SSH"]}
    run = job.start("--hostfile", "hosts")
    job.at_gate()
    assert [len(hosts.processes("convoy-worker", name)) for name in NAMES] == [3, 2, 1]
    for pid in hosts.processes("convoy-worker") + hosts.processes("ssh"):
        assert PASSWORD not in shell(f"cat /proc/{pid}/environ /proc/{pid}/cmdline")
    job.open_gate()
    run.finish()
    job.assert_each_once(24_000)
    assert senders(job) == set(NAMES)


def test_batches_cross_over_from_the_one_reader_of_a_compressed_file(job, hosts):
    spread(job, file="in.gz")
    job.sql("ALTER TABLE t ADD CHECK (id % 1000 <> 0)")
    job.write("in.gz", gzip.compress(job.read("in.txt"), 1))
    job.gate()
    run = job.start(*ALL)
    all_at_gate(job)
    job.open_gate()
    assert run.finish(4).totals("Rows Applied", "Rows in Error Table 1") == (23_976, 24)
    assert senders(job) == set(NAMES)
    assert job.value("SELECT count(*) FROM t WHERE pad::numeric = id") == 23_976
    assert job.value("SELECT count(*) FROM t_et WHERE convert_from(dataparcel, 'UTF8') LIKE sourceline || '|%'") == 24


@pytest.mark.skipif("CONVOY_SANITIZED" in os.environ, reason="the sanitizers' own memory would be counted")
def test_memory_is_bounded_when_batches_cross_over(job, hosts):
    spread(job, rows=0, file="in.gz")
    job.write("in.gz", gzip.compress(numbered(1, 30_000).encode(), 1) * 6 + gzip.compress(b"0|last\n"))
    job.gate("NEW.id = 0")
    job.sql("""CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(.1); RETURN NEW; END';
        CREATE TRIGGER nap BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.id % 2000 = 1) EXECUTE FUNCTION nap()""")
    run = job.start(*ALL)
    wait_until(lambda: job.sql("SELECT FROM pg_locks WHERE relation = 'rig.gate'::regclass"), 80)
    peaks = [int(shell(f"grep VmHWM /proc/{pid}/status").split()[1]) >> 10 for pid in hosts.processes("convoy-worker")]
    job.open_gate()
    assert run.finish().totals("Rows Applied") == (180_001,)
    assert len(peaks) == 3 and max(peaks) <= 128, peaks
    assert senders(job) == set(NAMES)


def test_each_host_reads_its_own_files(job, hosts):
    spread(job, file=hosts.own_folder / "*.txt", reader="LocalFiles = 'Y', SkipRows = 1")
    (hosts.own("n1") / "a.txt").write_text("id|pad\n" + numbered(1, 10))
    (hosts.own("n2") / "a.txt").write_text("id|pad\n" + numbered(11, 20))
    (hosts.own("n2") / "b.txt").write_text(numbered(21, 30))
    job.run(*ALL).says("n3 has no such file", "Total files processed: 3.")
    job.assert_each_once(30)
    assert (senders(job, "id <= 10"), senders(job, "id BETWEEN 11 AND 20")) == ({"n1"}, {"n2"})


def test_each_hosts_rows_keep_its_name_and_its_place_in_the_input(job, hosts):
    spread(job, rows=0, file=hosts.own_folder / "a.txt", reader="LocalFiles = 'Y'")
    job.sql("ALTER TABLE t ADD PRIMARY KEY (id)")
    for name in NAMES:
        (hosts.own(name) / "a.txt").write_text(f"1|{name}\nx|{name}\n")
    job.run("--hosts", "n3,n1,n2", code=4).says(f"rejected n2:{hosts.own_folder}/a.txt:2")
    assert job.sql("SELECT pad FROM t") == [("n1",)]
    assert job.sql("SELECT sourcefile FROM t_et ORDER BY 1") == [(f"{name}:{hosts.own_folder}/a.txt",) for name in NAMES]


def test_a_job_is_not_resumed_without_a_host_whose_files_it_had(job, hosts):
    spread(job, rows=0, operator="$STREAM", file=hosts.own_folder / "a.txt", reader="LocalFiles = 'Y'")
    for n, name in enumerate(NAMES):
        (hosts.own(name) / "a.txt").write_text(numbered(n * 1000 + 1, n * 1000 + 1000))
    job.gate("NEW.id = 900")
    run = job.start(*ALL)
    job.at_gate()
    run.process.kill()
    run.finish(-9)
    job.open_gate()
    job.run("--hosts", "n1,n2", code=12).says(f"n3:{hosts.own_folder}/a.txt was among the step's files")
    job.run("--hosts", "n3,n2,n1")
    job.assert_each_once(3000)


@pytest.mark.parametrize("step", [None, f"{to_file()} {export('SELECT id, pad FROM t', '$EXPORT[3]')};"], ids=["writer", "reader"])
def test_a_host_that_the_server_refuses_is_given_up(job, hosts, step):
    spread(job, operator="$LOAD" if step else "$STREAM")
    if step:
        job.sql("ALTER TABLE t ALTER pad SET STORAGE PLAIN")
        job.run()
        job.script(step)
    rules = job.server.folder / "data/pg_hba.conf"
    usual = rules.read_text()
    rules.write_text(f"host all all {address('n1')}/32 reject\n{usual}")
    job.server.admin("SELECT pg_reload_conf()")
    try:
        job.run(*ALL).says("on n1: ", "pg_hba.conf rejects", "the host is given up")
    finally:
        rules.write_text(usual)
        job.server.admin("SELECT pg_reload_conf()")
    job.assert_each_once(24_000)
    assert not step or job.read("out.txt").count(b"\n") == 24_000


def test_a_stalled_login_ends_with_the_coordinator(job, hosts):
    spread(job, rows=1)
    job.write("stalls", "#!/bin/sh\nexec sleep 60")
    (job.folder / "stalls").chmod(0o755)
    run = job.start(*ALL, "--worker-path", str(job.folder / "stalls"))
    wait_until(lambda: len(hosts.processes("sleep")) == 3)
    run.process.kill()
    wait_until(lambda: not hosts.processes("ssh"), 10)


def test_files_that_are_not_as_the_script_says_load_nothing(job, hosts):
    spread(job, rows=10, reader="LocalFiles = 'Y'")
    job.run(*ALL, code=12).says("n1 and n2 see the very same file")
    path = hosts.own_folder / "mine.txt"
    path.write_text("1|a|b\n")
    job.script(load(file=path))
    job.run(*ALL, code=12).says("No such file", "LocalFiles")
    (hosts.own("n1") / "mine.txt").write_text("1000|a|b\n")
    job.run(*ALL, code=12).says("another size", "LocalFiles")
    assert job.value("SELECT count(*) FROM t") == 0


def test_a_farm_watches_a_folder_on_each_host(job, hosts):
    folder = hosts.own_folder
    spread(job, operator="$STREAM", file=folder / "*.txt",
           reader=f"LocalFiles = 'Y', ArchiveDirectoryPath = '{folder}/done', VigilElapsedTime = 5, VigilWaitTime = 1")
    run = job.start(*ALL)
    for n, name in enumerate(NAMES):
        (hosts.own(name) / "a.txt").write_text(numbered(n * 10 + 1, n * 10 + 10))
    (hosts.own("n2") / "b.txt").write_bytes(gzip.compress(b"99|x\n" * 100)[:-9])
    wait_until(lambda: all((hosts.own(name) / "done/a.txt").exists() for name in NAMES) and "set aside" in run.out)
    job.command("twbcmd", run.id, "JOB", "TERMINATE")
    run.finish(12).says(f"n2:{folder}/b.txt is set aside")
    job.assert_each_once(30)
    assert (hosts.own("n2") / "set-aside/b.txt").exists()


def test_hosts_that_share_their_own_folder_after_all_load_a_claimed_file_once(job, hosts):
    spread(job, rows=10, operator="$STREAM", file="*.txt", reader="LocalFiles = 'Y', ArchiveDirectoryPath = 'done'")
    job.gate()
    run = job.start(*ALL)
    job.at_gate()
    run.process.kill()
    run.finish(-9)
    job.open_gate()
    job.run(*ALL)
    job.assert_each_once(10)


def test_pipes_and_output_files_stay_on_the_coordinators_machine(job, hosts):
    spread(job)
    output = hosts.own_folder / "out.txt"
    job.script(load("$LOAD[4]", "INS t (id, pad) VALUES (:id, :pad)", "id,pad", file="-"),
               f"{to_file(output)} {export('SELECT id, pad FROM t', '$EXPORT[3]')};")
    with (job.folder / "in.txt").open() as piped:
        job.run(*ALL, stdin=piped)
    assert sorted(output.read_text().splitlines()) == sorted(numbered(1, 24_000).splitlines())


def test_a_server_named_by_its_socket_is_used_from_here(job, hosts):
    spread(job, operator="$LOAD")
    (hosts.own_folder / "socket").symlink_to(job.server.folder)
    job.environment["PGHOST"] = str(hosts.own_folder / "socket")
    job.run(*ALL).says("one worker runs here")
    job.script(f"{to_file()} {export('SELECT id, pad FROM t', '$EXPORT[3]')};")
    assert job.run(*ALL).totals("Rows Exported") == (24_000,)
    job.assert_each_once(24_000)


def test_paths_reach_the_remote_shell_as_text(job, hosts):
    spread(job, rows=10)
    folder = job.folder / "it's $(touch hacked); `touch hacked` \"é\""
    folder.mkdir()
    (folder / "a worker").symlink_to(BIN / "convoy-worker")
    for name in ["job.tpt", "in.txt"]:
        shutil.move(job.folder / name, folder)
    job.folder = folder
    job.run(*ALL, "--worker-path", str(folder / "a worker"))
    job.assert_each_once(10)
    assert not list(hosts.folder.parent.rglob("hacked"))


@pytest.mark.parametrize("arguments, reason", [
    (["--hosts", "n1,nobody-at-all@n2"], "on nobody-at-all@n2: nobody-at-all@n2: Permission denied"),
    (["--hosts", f"n1,{HEAD}"], "Connection refused"),
    ([*ALL, "--worker-path", "/nowhere/convoy-worker"], "/nowhere/convoy-worker: No such file"),
])
def test_a_host_that_cannot_be_started_fails_the_job_before_its_first_step(job, hosts, arguments, reason):
    job.script(ddl("CREATE TABLE t (id int)"), load())
    job.run(*arguments, code=12).says("no worker can be started", reason)
    assert job.tables() == set()


def test_a_worker_of_another_version_says_so(job, hosts):
    spread(job, rows=10)
    # The protocol is the first field, behind the segment table and the root pointer.
    job.write("older", f"""#!/usr/bin/python3
import os, subprocess
start = bytearray(os.read(0, 4096)); start[16] += 1
exit(subprocess.run(["{BIN}/convoy-worker"], input=start).returncode)""")
    (job.folder / "older").chmod(0o755)
    run = job.run(*ALL, "--worker-path", str(job.folder / "older"), code=12)
    worker, coordinator = re.search(r"speaks protocol (\d+) and the coordinator speaks (\d+)", run.out).groups()
    assert int(coordinator) == int(worker) + 1


@pytest.mark.parametrize("stop, code", [(signal.SIGINT, 12), (signal.SIGKILL, -9)])
def test_nothing_is_left_running_and_the_job_resumes(job, hosts, stop, code):
    spread(job)
    gate_on(job, "n2")
    run = job.start(*ALL)
    job.at_gate()
    run.process.send_signal(stop)
    run.finish(code)
    wait_until(lambda: not hosts.processes("convoy-worker") and not hosts.processes("ssh"), 10)
    job.open_gate()
    job.run("--hosts", "n3")
    job.assert_each_once(24_000)


def test_a_killed_worker_is_replaced_on_its_host(job, hosts):
    spread(job)
    gate_on(job, "n2")
    run = job.start(*ALL)
    job.at_gate()
    os.kill(hosts.processes("convoy-worker", "n2")[0], signal.SIGKILL)
    wait_until(lambda: "worker 2 on n2" in run.out)
    job.open_gate()
    run.finish()
    job.assert_each_once(24_000)
    assert senders(job) == set(NAMES)


def test_strangers_get_nothing_and_change_nothing(job, hosts):
    spread(job)
    job.gate()
    run = job.start(*ALL, "--listen", "head", "--ports", "7000-7003")
    all_at_gate(job)
    listening = shell("(ss -Hltnp; ip netns exec n2 ss -Hltnp) | grep -E 'tbuild|convoy'")
    places = re.findall(r"([\d.]+)\]?:(\d+) ", listening)
    assert places == [(HEAD, "7000"), ("10.99.0.2", "7000")]
    greeting = b"\xff" + bytes(8) + b"\x7f\x03\x00" + b"CURVE".ljust(52, b"\0")
    with zmq.Context() as context:
        for host, port in places:
            for attack in [b"GET / HTTP/1.0\r\n\r\n" * 9, greeting + b"\x06" + struct.pack(">Q", 1 << 30), greeting + b"\x04\x05noise"]:
                with socket.create_connection((host, int(port)), timeout=10) as stranger, suppress(ConnectionResetError):
                    stranger.sendall(attack)
                    assert len(stranger.makefile("rb").read()) <= len(greeting)
            with context.socket(zmq.DEALER) as stranger:
                stranger.linger, stranger.routing_id = 0, b"w1"
                stranger.connect(f"tcp://{host}:{port}")
                # If it has been turned away already, it has no peer, and a plain send would wait for ever.
                with suppress(zmq.Again):
                    stranger.send(bytes(64), zmq.NOBLOCK)
                assert not stranger.poll(1200)
    job.open_gate()
    assert "restart" not in run.finish().out
    job.assert_each_once(24_000)


def test_a_worker_finds_the_coordinator_among_its_addresses(job, hosts):
    spread(job, rows=10)
    # Comes first, and no host has a route to it. Without SSH_CONNECTION there is no hint.
    shell("ip address add 10.98.0.1/24 dev switch; ip address delete 10.99.0.254/24 dev switch; ip address add 10.99.0.254/24 dev switch")
    job.write("plain", f"#!/bin/sh\nunset SSH_CONNECTION; exec {BIN}/convoy-worker")
    (job.folder / "plain").chmod(0o755)
    job.run(*ALL, "--worker-path", str(job.folder / "plain"))
    shell("ip address delete 10.98.0.1/24 dev switch")
    job.assert_each_once(10)
