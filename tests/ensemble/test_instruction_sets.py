import platform
from pathlib import Path

import numpy as np
import pytest

SWEEP = """
[grid]
eta = 0, 0.01
r = 0.2, 0.3
N = 2
gamma = 0.5
depth = 3
[model]
init = random
[paths]
count = 500
stop_on_exit = true
"""
NEEDS = {"baseline": "sse2", "avx2": "avx2", "avx512": "avx512vl"}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only one instruction set is built")
def test_every_instruction_set_gives_the_same_answers_and_is_recorded(run_sweep, monkeypatch):
    flags = Path("/proc/cpuinfo").read_text().split()
    results = []
    for name in (name for name, flag in NEEDS.items() if flag in flags):
        monkeypatch.setenv("SGDPHASE_ISA", name)
        results.append(run_sweep(SWEEP))
        assert results[-1].attrs["instruction_sets"] == name
    for other in results[1:]:
        # The random numbers are the same up to rounding, so nearly every path is too.
        np.testing.assert_allclose(other.exit_probability, results[0].exit_probability, atol=0.01)
        np.testing.assert_allclose(other.decay_rate, results[0].decay_rate, rtol=0.01)


def test_an_unknown_instruction_set_is_refused(sgdphase, tmp_path, monkeypatch):
    (tmp_path / "sweep.ini").write_text(SWEEP)
    monkeypatch.setenv("SGDPHASE_ISA", "mmx")
    process = sgdphase("run", tmp_path / "sweep.ini", "-o", tmp_path / "out.h5", status=2)
    assert "SGDPHASE_ISA" in process.stderr
    assert not (tmp_path / "out.h5").exists()
