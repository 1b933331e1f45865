"""Fixtures for the tests that use the built program, which the variable SGDPHASE names."""

import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import xarray as xr

ROOT = Path(__file__).resolve().parent.parent

# Containers run tests as root, and with more ranks than cores.
os.environ.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe",
    OMPI_MCA_hwloc_base_binding_policy="none",
    OMPI_MCA_mpi_yield_when_idle="1",
    OMPI_MCA_pml="ob1",
    OMPI_MCA_odls_base_sigkill_timeout="0",
)


@pytest.fixture(scope="session")
def root():
    """The checkout."""
    return ROOT


@pytest.fixture(scope="session")
def program():
    return Path(os.environ.get("SGDPHASE", ROOT / "build/bin/sgdphase")).resolve()


@pytest.fixture(scope="session")
def command(program):
    """command("run", ..., ranks=2) is the argument list that starts the program."""

    def build(*arguments, ranks=None):
        launcher = ["mpirun", "-n", ranks] if ranks else []
        return [str(word) for word in (*launcher, program, *arguments)]

    return build


@pytest.fixture(scope="session")
def sgdphase(command):
    """sgdphase("plan", file, status=2) runs the program, checks its status and returns the process.

    Other keywords go to subprocess.run.
    """

    def call(*arguments, ranks=None, status=0, **options):
        words = command(*arguments, ranks=ranks)
        process = subprocess.run(words, capture_output=True, text=True, timeout=300, **options)
        assert process.returncode == status, process.stderr
        return process

    return call


@pytest.fixture
def run_sweep(sgdphase, tmp_path):
    """run_sweep(text or path, "--paths.count", 10) runs into a new file and returns its Dataset.

    Text is saved in tmp_path, so it can name tables there. encoding["source"] is the result's path.
    """
    numbers = itertools.count()

    def run(sweep, *options, ranks=None):
        output = tmp_path / f"sweep{next(numbers)}.h5"
        if isinstance(sweep, str):
            text, sweep = sweep, output.with_suffix(".ini")
            sweep.write_text(text)
        sgdphase("run", sweep, "-o", output, *options, ranks=ranks)
        return xr.load_dataset(output)

    return run


@pytest.fixture(scope="session")
def user_project(root, program, tmp_path_factory):
    """A built copy of jobs/phase_retrieval, with a faulty model for the baseline set only."""
    folder = tmp_path_factory.mktemp("user") / "my model"
    prefix = program.parent.parent
    if (prefix / "cmake_install.cmake").exists():
        build, prefix = prefix, folder.parent / "prefix"
        subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True)
    shutil.copytree(root / "jobs/phase_retrieval", folder, ignore=shutil.ignore_patterns("build"))
    shutil.copy(root / "tests/models/faulty_loss.hpp", folder)
    (folder / "faulty.ini").write_text((folder / "sweep.ini").read_text().replace("damping", "#"))
    with (folder / "CMakeLists.txt").open("a") as script:
        script.write(
            "sgdphase_add_model(faulty HEADER faulty_loss.hpp TYPE FaultyLoss)\n"
            "if(TARGET faulty_avx2)\n"
            "  set_target_properties(faulty_avx2 faulty_avx512 PROPERTIES EXCLUDE_FROM_ALL ON)\n"
            "endif()\n"
        )
    for words in (["-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}"], ["--build", "build", "-j2"]):
        subprocess.run(["cmake", *words], cwd=folder, check=True)
    return folder
