#!/usr/bin/env bash
# Regenerates the figures of docs/findings.md, in results/findings/. Takes about a minute on one
# core. Needs the set-up of jobs/example.sh.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
PATH=$root/build/bin:$root/.venv/bin:$PATH
sweeps=$root/jobs/findings
mkdir -p "$root/results/findings"
cd "$root/results/findings"
draw() { sgdphase-plot --dpi 150 "$@"; }

for width in 1 4 16; do
  sgdphase run "$sweeps/gaps.ini" -o "width-$width.h5" --model.width "$width"
done
draw width-{1,4,16}.h5 -x depth -y eta -o gaps.png

sgdphase run "$sweeps/rare.ini" -o rare.h5
draw rare.h5 --kind exit -o rare.png

sgdphase run "$sweeps/starts.ini" -o starts.h5
draw starts.h5 --variable share_converged -o starts.png

for dynamics in sde sgd; do
  sgdphase run "$sweeps/sgd.ini" -o "$dynamics.h5" --paths.dynamics "$dynamics"
done
draw sde.h5 sgd.h5 --kind rate -o sgd.png

sgdphase run "$root/jobs/tanh.ini" -o tanh.h5
draw tanh.h5 -o tanh.png
