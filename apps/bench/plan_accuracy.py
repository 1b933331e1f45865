"""Compares plan's estimate with a run's processor time: python apps/bench/plan_accuracy.py PROGRAM.

Further arguments choose sweeps by name. All ten take about three minutes.
"""

import json
import sys
import tempfile
from pathlib import Path

from usage import call

BASE = (
    "[grid]\neta = log(1e-3, 1, 7)\neta_unit = sharpness\nr = 0.25\nN = 4\ngamma = 0.25\ndepth = 3"
)
SWEEPS = {
    "diagram": "--grid.N=log(1,30,12) --grid.eta=log(1e-3,30,20) --paths.count=128",
    "one-cell": "--grid.eta=0.1 --paths.count=2e6",
    "constants": "--model.init=random --grid.N=log(2,16,300) --grid.r=lin(0.01,0.2,40)"
    " --grid.depth=2..4 --paths.count=0",
    "wide-deep": "--model.width=128 --model.init=lecun --grid.depth=3..8 --grid.gamma=1 --grid.N=1"
    " --grid.eta=0.01,0.1,1 --paths.count=12",
    "sgd-axes": "--paths.dynamics=sgd --model.init=random --model.width=2,8 --model.seed=1..3"
    " --data.dim=2,6 --paths.batch=1,8 --grid.eta=log(0.01,3,6) --paths.count=4000",
    "tanh-sde": "--model.kind=tanh --data.samples=4 --data.dim=6 --model.init=lecun"
    " --grid.gamma=1 --grid.N=1,3 --grid.depth=2,3 --paths.count=2000",
    "relu-horizon": "--model.kind=relu --data.samples=200 --model.init=he --model.width=16"
    " --grid.gamma=1 --grid.N=1 --paths.dynamics=sgd --paths.batch=1,16,full --paths.horizon=2000"
    " --paths.horizon_unit=steps --paths.measure=true --paths.count=200",
    "rare": "--paths.rare=true --grid.eta=log(0.03,1,6) --grid.N=2,4,8 --paths.count=500",
    "precision": "--paths.precision=0.03 --paths.count=1e5 --paths.stop_on_exit=true"
    " --grid.N=log(1,30,12) --grid.eta=log(1e-2,30,15) --data.decay=2",
    "radii": "--grid.r=lin(0.001,0.3,1000) --model.init=random --grid.eta=log(0.01,3,30)"
    " --grid.N=1,2,4 --paths.count=2000 --paths.stop_on_exit=true",
}


def main(program: str, *names: str) -> None:
    for name in names or SWEEPS:
        with tempfile.TemporaryDirectory() as folder:
            sweep = Path(folder, "sweep.ini")
            sweep.write_text(BASE)
            options = SWEEPS[name].split()
            plan = call(program, "plan", sweep, "--json", *options)
            predicted = json.loads(plan.output)["core_seconds"]
            taken = call(program, "run", sweep, "-o", Path(folder, "out.h5"), *options).seconds
        print(
            f"{name:13} {predicted:6.1f} s predicted in {plan.seconds:4.1f} s, "
            f"{taken:6.1f} s taken: {predicted / taken:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 1 else sys.exit(__doc__)
