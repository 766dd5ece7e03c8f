"""Inside an allocation, started by the sbatch script of deploy/."""

import subprocess
import time
from types import SimpleNamespace

import pytest
from conftest import wait_until
from lib.hosts import NAMES, shell
from lib.rig import PASSWORD, ROOT

from .conftest import gate_on, senders, spread


@pytest.fixture(scope="session")
def configuration(network):
    return network.start_slurm()


@pytest.fixture
def slurm(job, network, configuration):
    job.environment["SLURM_CONF"] = str(configuration)
    yield network
    wait_until(lambda: not network.processes("convoy-worker") and not network.processes("srun"))


def submit(job, *arguments):
    return subprocess.run(["sbatch", "--parsable", ROOT / "deploy/load.sbatch", "-f", "job.tpt", *arguments], cwd=job.folder,
                          env=job.environment, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def output(job, number):
    wait_until(lambda: not shell(f"squeue --noheader --jobs={number}"), 90)
    return job.read(f"convoy-{number}.out").decode()


def test_the_job_spreads_over_the_allocation_with_no_flag(job, slurm):
    spread(job, operator="$LOAD[9]")
    job.gate()
    number = submit(job)
    job.at_gate()
    assert [len(slurm.processes("convoy-worker", name)) for name in NAMES] == [3, 3, 3]
    assert PASSWORD not in shell(f"cat /proc/{slurm.processes('convoy-worker')[0]}/environ")
    job.open_gate()
    assert "completed successfully" in output(job, number)
    job.assert_each_once(24_000)
    assert senders(job) == set(NAMES)


def test_the_launcher_can_be_overridden(job, slurm):
    spread(job)
    assert "completed successfully" in output(job, submit(job, "--launcher", "local"))
    assert senders(job) == {"n1"}


def test_a_node_outside_the_allocation_fails_the_job_with_the_reason_of_srun(job, slurm):
    spread(job, rows=10)
    console = output(job, submit(job, "--launcher", "slurm", "--hosts", "n1,head"))
    assert "no worker can be started on head" in console and "srun: error: Unable to create step" in console
    assert job.value("SELECT count(*) FROM t") == 0


def test_scancel_leaves_nothing_running(job, slurm):
    spread(job)
    gate_on(job, "n2")
    number = submit(job)
    job.at_gate()
    shell(f"scancel {number}")
    output(job, number)
    wait_until(lambda: not slurm.processes("tbuild") and not job.sql("SELECT FROM pg_stat_activity WHERE application_name = 'convoy'"))


def test_a_requeued_job_resumes(job, slurm):
    spread(job, operator="$LOAD[2]", target="MaxSessions = 2")
    job.gate()
    number = submit(job, "nightly")
    job.checkpoint_at_gate(SimpleNamespace(id="nightly"), "PAUSE")
    assert 0 < job.value("SELECT count(*) FROM t") < 24_000
    shell(f"scontrol requeue {number}")
    wait_until(lambda: shell(f"squeue --noheader --jobs={number} --format=%T").strip() == "PENDING")
    # Slurm refuses a job that starts again in the second in which it has ended.
    time.sleep(2)
    shell(f"scontrol update JobId={number} StartTime=now")
    console = output(job, number)
    assert "Resuming the unfinished run" in console and "nightly completed successfully" in console
    job.assert_each_once(24_000)
