"""The Debian package, unpacked outside the checkout."""

import os
import re
import shutil
import subprocess

import pytest

from lib.rig import BIN

pytestmark = pytest.mark.skipif("CONVOY_SANITIZED" in os.environ, reason="packages are made from the release build")


def test_the_package_has_every_command_with_its_help_and_runs_the_demo(job):
    job.output("cpack", "--config", str(BIN.parent / "CPackConfig.cmake"), "-B", "made")
    package = str(next((job.folder / "made").glob("convoy_*.deb")))
    assert b"libpq5" in job.output("dpkg-deb", "--field", package, "Depends")
    job.output("dpkg-deb", "--extract", package, "root")
    usr = job.folder / "root" / "usr"
    job.environment["PATH"] = f"{usr / 'bin'}:/usr/bin:/bin"

    subcommands = re.findall(r"^  (\w+)  ", job.convoy("--help").out, re.M)
    links = [path.name for path in (usr / "bin").iterdir() if path.is_symlink()]
    assert "load" in subcommands and "tdload" in links
    for words in [["convoy", name] for name in subcommands] + [[name] for name in links]:
        shown = job.command(*words, "--help").says("Examples:").out
        page = subprocess.run(["groff", "-man", "-Tascii", "-ww", "-P-cbou", usr / "share/man/man1" / ("-".join(words) + ".1")],
                              capture_output=True, text=True, check=True)
        assert not page.stderr and all(option in page.stdout for option in re.findall(r"^  (?:-\w, )?(--\S+)", shown, re.M))

    def complete(program, *words):
        call = f"COMP_WORDS=({program} {' '.join(words)}); COMP_CWORD={len(words)}; _convoy {program} {words[-1]} {(program, *words)[-2]}"
        return job.output("bash", "-c", f'. root/usr/share/bash-completion/completions/{program}; {call}; echo "${{COMPREPLY[*]}}"').split()
    assert complete("convoy", "lo") == [b"load", b"log"] and complete("convoy", "load", "--mode", "up") == [b"upsert", b"update"]
    assert complete("tbuild", "--dr") == [b"--dry-run"] and complete("convoy", "load", "fi") == []

    shutil.copytree(usr / "share/doc/convoy/examples/orders", job.folder, dirs_exist_ok=True)
    job.sql("CREATE SCHEMA shop")
    job.run("-f", "load.tpt", "-v", "jobvars.txt", "-u", f"TargetTdpId='127.0.0.1:{job.server.port}', TargetUserPassword=''", code=4)
    assert job.value("SELECT count(*) FROM shop.orders") == 4

    job.convoy("export", "shop.orders", "o.parquet", code=12).says("o.parquet", "install the package convoy-arrow")
    for second in (job.folder / "made").glob("convoy-arrow_*.deb"):
        job.output("dpkg-deb", "--extract", second, "root")
        assert str(BIN.parent).encode() not in job.output("ldd", usr / "bin/convoy-arrow")
        job.convoy("export", "shop.orders", "o.parquet")
        job.convoy("load", "o.parquet", "back", "--create")
        assert job.texts("TABLE back") == job.texts("TABLE shop.orders")
