#!/bin/bash
# A sweep on every core of one node:
#   sbatch [--time=...] one-node.sbatch SWEEP.ini [[-o] OUT.h5] [options of sgdphase run]
# If time runs out, it stops with status 75, and submitting it again resumes.
#SBATCH --job-name=sgdphase
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=1:00:00
#SBATCH --signal=B:USR1@60
set -eu

sweep=${1:?usage: sbatch one-node.sbatch SWEEP.ini [[-o] OUT.h5] [options]}
shift
[[ ${1-} != @(-o|--output) ]] || shift
[[ ${1-} == [!-]* ]] || set -- "$(basename "$sweep" .ini).h5" "$@"

# With exec, a signal for this shell reaches mpiexec, which passes it on. Intel's mpirun would not.
exec mpiexec --bind-to none "${SGDPHASE:-sgdphase}" run "$sweep" --output "$@"
