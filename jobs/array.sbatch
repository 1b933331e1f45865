#!/bin/bash
# One sweep for each value of a key, which is model.width unless another is named:
#   sbatch [--array=2,4,8] [--ntasks=...] array.sbatch SWEEP.ini [KEY] [options of sgdphase run]
# The array's indices are the values, and the results go to SWEEP-KEY-VALUE.h5.
# Submitting it again resumes those that ran out of time.
#SBATCH --job-name=sgdphase
#SBATCH --array=2,4,8
#SBATCH --ntasks=2
#SBATCH --time=1:00:00
#SBATCH --signal=B:USR1@60
set -eu

sweep=${1:?usage: sbatch array.sbatch SWEEP.ini [KEY] [options]}
shift
[[ ${1-} == [!-]* ]] || set -- model.width "$@"
key=$1 value=$SLURM_ARRAY_TASK_ID
shift

exec mpiexec --bind-to none "${SGDPHASE:-sgdphase}" run "$sweep" "--$key" "$value" \
  --output "$(basename "$sweep" .ini)-$key-$value.h5" "$@"
