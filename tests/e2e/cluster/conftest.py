"""scripts/test-cluster runs these, in namespaces of their own. Their names keep pytest from finding them elsewhere."""

import os

import pytest

from conftest import load, numbered, wait_until
from lib.hosts import HEAD, NAMES, Hosts, address, shell
from lib.rig import Server

ALL = ["--hosts", ",".join(NAMES)]


@pytest.fixture(scope="session")
def network(tmp_path_factory):
    if os.getppid() != 1 or len(shell("ip -brief link show up").splitlines()) > 0:
        pytest.skip("these tests need root and new namespaces: run scripts/test-cluster")
    return Hosts(tmp_path_factory.mktemp("hosts"))


@pytest.fixture(scope="session")
def server(network):
    with Server(["fsync=off"], HEAD) as started:
        yield started


@pytest.fixture(scope="session")
def ssh(network):
    return network.start_sshd()


@pytest.fixture
def hosts(network, job, ssh):
    job.environment["CONVOY_SSH"] = ssh
    yield network
    for run in job.runs:
        run.process.kill()
    network.heal()
    for name in NAMES:
        shell(f"find {network.own(name)} -mindepth 1 -delete")
    wait_until(lambda: not network.processes("convoy-worker") and not network.processes("ssh"), 40)


def spread(job, rows=24_000, operator="$LOAD[3]", **options):
    """A table that notes which host has sent each row, and a job that fills it."""
    job.sql("CREATE TABLE t (id int, pad text, sender text DEFAULT host(inet_client_addr()))")
    job.write("in.txt", numbered(1, rows))
    job.script(load(operator, "INS t (id, pad) VALUES (:id, :pad)", "id,pad", **options))


def senders(job, condition="true"):
    names = {address(name): name for name in NAMES} | {HEAD: "head"}
    return {names[sender] for sender, in job.sql(f"SELECT DISTINCT sender FROM t WHERE {condition}")}


def gate_on(job, name):
    job.gate(f"NEW.sender = '{address(name)}'")
