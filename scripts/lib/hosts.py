"""Three hosts with sshd or Slurm, in network namespaces. Only for a process that has namespaces of
its own for the network, mounts, host name and process ids, whose end then ends all of this."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lib.rig import wait_until

NAMES = ["n1", "n2", "n3"]
HEAD = "10.99.0.254"


def address(name: str) -> str:
    return f"10.99.0.{name[1:]}"


def shell(script: str) -> str:
    return subprocess.run(["bash", "-ec", script], check=True, stdout=subprocess.PIPE, text=True).stdout


class Hosts:
    """Each has a folder of its own at `own_folder`; the test sees it as `own(name)`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.own_folder = folder / "own"
        self.daemons: list["subprocess.Popen[bytes]"] = []
        self.own_folder.mkdir()
        (folder / "hosts").write_text(f"127.0.0.1 localhost\n{HEAD} head\n" + "".join(f"{address(n)} {n}\n" for n in NAMES))
        shell(f"""mount -t tmpfs none /run; mount --bind {folder}/hosts /etc/hosts; hostname head; ip link set lo up
            ip link add name switch type bridge; ip address add {HEAD}/24 dev switch; ip link set switch up""")
        for name in NAMES:
            self.own(name).mkdir()
            shell(f"""ip netns add {name}; ip link add name to-{name} up master switch type veth peer name wire netns {name}
                ip -n {name} address add {address(name)}/24 dev wire; ip -n {name} link set wire up; ip -n {name} link set lo up""")

    def own(self, name: str) -> Path:
        return self.folder / f"own-{name}"

    def _start(self, arguments: Sequence[str | Path], host: str = "") -> None:
        enter = ["nsenter", f"--net=/run/netns/{host}", "unshare", "-um", "sh", "-c",
                 f'hostname {host} && mount --bind {self.own(host)} {self.own_folder} && exec "$@"', "sh"]
        with (self.folder / "daemons.log").open("a") as log:
            self.daemons.append(subprocess.Popen([*(enter if host else []), *arguments], stdout=log, stderr=log))

    def start_sshd(self) -> str:
        """Returns the command that logs in."""
        folder = self.folder
        shell(f"""mkdir /run/sshd; cd {folder}; ssh-keygen -qt ed25519 -N '' -f host-key; ssh-keygen -qt ed25519 -N '' -f user-key
            echo "* $(cat host-key.pub)" > known-hosts""")
        (folder / "sshd_config").write_text(f"HostKey {folder}/host-key\nAuthorizedKeysFile {folder}/user-key.pub\n"
                                            f"StrictModes no\nUsePAM no\nPidFile none\nSetEnv HOME={folder}\n")
        (folder / "ssh_config").write_text(f"IdentityFile {folder}/user-key\nUserKnownHostsFile {folder}/known-hosts\n")
        command = f"ssh -F {folder}/ssh_config"
        for name in NAMES:
            self._start(["/usr/sbin/sshd", "-De", "-f", folder / "sshd_config"], name)
            wait_until(lambda: subprocess.run([*command.split(), "-nq", name, "true"], check=False).returncode == 0)
        return command

    def start_slurm(self) -> Path:
        """Returns its configuration file."""
        folder = self.folder / "slurm"
        folder.mkdir()
        settings = {
            "ClusterName": "test", "SlurmctldHost": "head", "SlurmUser": "root", "AuthInfo": "socket=/run/munge.socket",
            "StateSaveLocation": folder, "SlurmdSpoolDir": folder / "%n", "SlurmctldPidFile": "/run/slurmctld.pid",
            "SlurmdPidFile": "/run/%n.pid", "ProctrackType": "proctrack/linuxproc", "TaskPlugin": "task/none",
            "MpiDefault": "none", "MailProg": "/bin/true", "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU", "SlurmdParameters": "config_overrides", "KillWait": 5,
            "SchedulerParameters": "sched_interval=1,batch_sched_delay=0",
            "NodeName": "n[1-3] CPUs=2", "PartitionName": "all Nodes=ALL Default=YES"}
        configuration = folder / "slurm.conf"
        configuration.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        os.environ["SLURM_CONF"] = str(configuration)
        shell("mungekey --create --keyfile /run/munge.key")
        self._start(["munged", "--foreground", "--force", "--socket=/run/munge.socket", "--key-file=/run/munge.key",
                     "--pid-file=/run/munge.pid", "--seed-file=/run/munge.seed"])
        wait_until(Path("/run/munge.socket").exists)
        self._start(["slurmctld", "-Dc"])
        for name in NAMES:
            self._start(["slurmd", "-D", "-N", name], name)
        wait_until(lambda: shell("sinfo --noheader --states=idle --format=%D 2>/dev/null || true").strip() == "3")
        return configuration

    def cut_off(self, name: str) -> None:
        shell(f"ip link set to-{name} nomaster")

    def keep_apart(self) -> None:
        """Each still reaches the head."""
        for name in NAMES:
            shell(f"bridge link set dev to-{name} isolated on")

    def cut_off_server(self, name: str, port: int) -> None:
        """Whatever the head sends it from that port vanishes."""
        shell(f"ip rule add to {address(name)} ipproto tcp sport {port} priority 9 blackhole")

    def heal(self) -> None:
        for name in NAMES:
            shell(f"ip link set to-{name} master switch; bridge link set dev to-{name} isolated off; ip -n {name} neighbour flush all")
        shell("ip neighbour flush all; ip rule flush priority 9")

    def processes(self, program: str, host: str = "") -> list[int]:
        """Those that are alive, on one host or on all."""
        lines = [line.split() for line in shell(f"ps -C {program} -o pid=,stat= || true").splitlines()]
        there = shell(f"ip netns pids {host}").split() if host else None
        return [int(pid) for pid, state in lines if "Z" not in state and (there is None or pid in there)]
