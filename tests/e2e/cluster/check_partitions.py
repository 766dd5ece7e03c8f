"""Hosts that drop off the network. These mostly wait."""

import gzip
import json

from conftest import numbered, wait_until
from lib.hosts import NAMES, address, shell

from .conftest import ALL, gate_on, senders, spread


def test_the_others_finish_a_lost_hosts_work_and_its_worker_ends_by_itself(job, hosts):
    spread(job)
    gate_on(job, "n2")
    run = job.start(*ALL)
    job.at_gate()
    hosts.cut_off("n2")
    run.finish().says("worker 2 on n2 was silent", "the host is given up")
    wait_until(lambda: not hosts.processes("convoy-worker"))
    job.assert_each_once(24_000)
    assert senders(job) == {"n1", "n3"}


def test_a_job_fails_without_the_host_of_its_files_and_resumes_with_it(job, hosts):
    spread(job, file=hosts.own_folder / "a.txt", reader="LocalFiles = 'Y'")
    for n, name in enumerate(NAMES):
        (hosts.own(name) / "a.txt").write_text(numbered(n * 100 + 1, n * 100 + 100))
    gate_on(job, "n2")
    run = job.start(*ALL)
    job.at_gate()
    hosts.cut_off("n2")
    run.finish(12).says("n2 is lost, and no other host has its file", "t is as it was")
    hosts.heal()
    job.open_gate()
    job.run(*ALL)
    job.assert_each_once(300)


def test_hosts_that_cannot_reach_each_other_keep_their_batches(job, hosts):
    spread(job, file="in.gz")
    job.write("in.gz", gzip.compress(job.read("in.txt"), 1))
    gate_on(job, "n1")
    hosts.keep_apart()
    run = job.start(*ALL)
    job.at_gate()
    job.sql("SELECT pg_sleep(1)")
    job.open_gate()
    run.finish().says("a worker cannot reach another")
    job.assert_each_once(24_000)
    assert senders(job) == {"n1"}


def test_hosts_that_cannot_reach_each_other_load_their_own_files(job, hosts):
    spread(job, rows=0, operator="$LOAD", file=hosts.own_folder / "a.txt", reader="LocalFiles = 'Y'")
    for n, name in enumerate(NAMES, 1):
        (hosts.own(name) / "a.txt").write_text(numbered(n, n))
    hosts.keep_apart()
    job.run(*ALL, "-R", "1")
    job.assert_each_once(3)


def test_a_host_that_loses_the_server_unawares_leaves_its_work_to_the_others(job, hosts):
    spread(job)
    gate_on(job, "n2")
    run = job.start(*ALL, environment=job.environment | {"PGCONNECT_TIMEOUT": "2"})
    job.at_gate()
    hosts.cut_off_server("n2", job.server.port)
    job.server.admin(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE client_addr = '{address('n2')}'")
    run.finish().says("the server has lost a worker's session", "only 2 of 3 sessions could log on")
    job.assert_each_once(24_000)


def test_a_slow_link_is_named_as_the_bottleneck(job, hosts):
    spread(job, rows=5000)
    shell("tc -n n1 qdisc add dev wire root tbf rate 40mbit burst 100k latency 50ms")
    try:
        job.run("--hosts", "n1", "--report", "r.json")
    finally:
        shell("tc -n n1 qdisc del dev wire root")
    assert json.loads(job.read("r.json"))["steps"][0]["bottleneck"] == "network"
