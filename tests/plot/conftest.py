"""Small results from the real program, made once."""

import shutil

import h5py
import pytest
from matplotlib.figure import Figure

from sgdphase.command import main

SWEEP = """
[grid]
eta = 0, log(1e-10, 1e-1, 10)
N = 0.5, 2, 8, 32
r = 0.25, 0.5
gamma = 1
depth = 2, 3
[data]
spectrum = 0.25
[paths]
count = 16
"""
COLUMN = "--grid.N 8 --grid.r 0.5 --grid.depth 2"
OPTIONS = {
    "full": "",
    "sgd": "--paths.dynamics sgd --grid.eta 1e-3,1e-2 --grid.N 2,8 --grid.r 0.25 --grid.depth 2",
    "constants": "--paths.count 0",
    "sharpness": "--grid.eta_unit sharpness --grid.eta log(1e-3,10,13) --paths.stop_on_exit true",
    "line": f"{COLUMN} --grid.eta 1e-4,1e-3 --paths.rare true --paths.count 200",
    "cell": f"{COLUMN} --grid.eta 1e-4",
    "axes": (
        "--grid.eta log(1e-3,10,5) --grid.eta_unit sharpness --grid.N 8 --grid.r 0.5 "
        "--grid.depth 2 --model.width 2,4,16 --model.init random --model.seed 1..3 "
        "--paths.dynamics sde,sgd --paths.stop_on_exit true"
    ),
    "horizon": (
        f"{COLUMN} --grid.eta log(0.01,10,4) --grid.eta_unit sharpness --paths.dynamics sgd "
        "--paths.batch 1,4,full --data.noise 0.1 --paths.horizon 200 --paths.horizon_unit steps "
        "--paths.measure true"
    ),
    "trace": f"{COLUMN} --grid.eta 1e-4",
}


@pytest.fixture(scope="session")
def file_of(sgdphase, tmp_path_factory):
    """file_of("full") is the path of one of the results in OPTIONS."""
    folder = tmp_path_factory.mktemp("results")
    (folder / "sweep.ini").write_text(SWEEP)

    def path(name):
        output = folder / f"{name}.h5"
        if not output.exists():
            command = "trace" if name == "trace" else "run"
            sgdphase(command, folder / "sweep.ini", "-o", output, *OPTIONS[name].split())
        return output

    return path


@pytest.fixture
def copy_of(file_of, tmp_path):
    """A copy for a test to edit."""
    return lambda name, copy="copy.h5": shutil.copy(file_of(name), tmp_path / copy)


@pytest.fixture
def partial_file(copy_of):
    """The full sweep as if its last N had not been written."""
    path = copy_of("full")
    with h5py.File(path, "r+") as file:
        for name in ("ball_checksum", "ensemble_checksum", "boundary_checksum"):
            file[name][:, :, -1] = -1
    return path


@pytest.fixture(autouse=True)
def _program_for_the_package(program, monkeypatch):
    monkeypatch.setenv("SGDPHASE", str(program))


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture
def plot(capsys):
    """plot(file, "-o", figure) runs sgdphase-plot, checks its status and returns its messages."""

    def call(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status, capsys.readouterr().err
        return capsys.readouterr().err

    return call
