"""A real SLURM on loopback. Where it cannot start, its tests are skipped, except under CI."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

ISOLATE = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
PROGRAMS = ["unshare", "nsenter", "ip", "munged", "slurmctld", "slurmd", "sbatch"]


class Slurm:
    def __init__(self, folder, program):
        self.environment = {
            **{
                name: value
                for name, value in os.environ.items()
                if not name.startswith(("SLURM", "SBATCH"))
            },
            "SGDPHASE": str(program),
            "SLURM_CONF": f"{folder}/slurm.conf",
            "TMPDIR": f"{folder}/tmp",
            "OMPI_MCA_btl": "self,tcp",  # Shared memory mixes up nodes with one host name.
            "OMPI_MCA_btl_tcp_if_include": "lo",
            "OMPI_MCA_oob_tcp_if_include": "lo",
        }
        self.log = Path(folder, "daemons.log")
        script = Path(__file__).with_name("loopback_slurm.sh")
        with self.log.open("w") as log:
            self.host = subprocess.Popen(
                [*ISOLATE, script, folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=self.environment,
            )

    def run(self, *words, cwd="/"):
        """Runs a command inside the cluster's namespaces."""
        spaces = f"/proc/{self.host.pid}/ns"
        enter = [
            "nsenter",
            f"--net={spaces}/net",
            f"--mount={spaces}/mnt",
            f"--pid={spaces}/pid_for_children",
            f"--wd={cwd}",
        ]
        return subprocess.run(
            [*enter, *words], env=self.environment, capture_output=True, text=True, timeout=120
        )

    def ask(self, *words, cwd="/"):
        process = self.run(*words, cwd=cwd)
        assert process.returncode == 0, process.stderr
        return process.stdout.strip()

    def wait_until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, self.log.read_text()[-3000:]
            time.sleep(0.1)


@pytest.fixture(scope="session")
def slurm(program):
    unavailable = pytest.fail if os.environ.get("CI") else pytest.skip
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        unavailable(f"SLURM on loopback needs {', '.join(missing)}")
    if os.geteuid() != 0 or subprocess.run([*ISOLATE, "true"]).returncode != 0:
        unavailable("SLURM on loopback needs root, and namespaces")

    with tempfile.TemporaryDirectory() as folder:  # Short, for the names of sockets.
        cluster = Slurm(folder, program)
        with cluster.host:
            assert cluster.host.stdout.readline() == b"started\n", cluster.log.read_text()
            idle = ["sinfo", "--noheader", "--states=idle", "--format=%D"]
            cluster.wait_until(lambda: cluster.run(*idle).stdout.strip() == "2")
            yield cluster
