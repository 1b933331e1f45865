#!/usr/bin/env bash
# Installs what is missing on Debian or Ubuntu, makes .venv/ and builds into build/.
# Usage: jobs/setup.sh [--tests]. docs/install.md covers other systems, and those without root.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(g++ cmake ninja-build python3-venv openmpi-bin libopenmpi-dev libhdf5-openmpi-dev
  libeigen3-dev libboost-program-options-dev libboost-math-dev libxsimd-dev libfmt-dev
  nlohmann-json3-dev)
python_package=apps/plot
options=()
if [[ ${1:-} == --tests ]]; then
  packages+=(git make file dpkg-dev doctest-dev librandom123-dev netcdf-bin clang-format clang-tidy
    shellcheck)
  grep -qsx ID=ubuntu /etc/os-release || packages+=(chromium chromium-driver) # There, only a snap.
  # Installing SLURM enables its services, so that is left to machines where the test can run.
  ((EUID == 0)) && packages+=(slurmctld slurmd slurm-client munge iproute2)
  python_package+='[dev]'
  options=(-DSGDPHASE_TESTS=ON -DSGDPHASE_WERROR=ON)
fi

if command -v apt-get >/dev/null; then
  missing=()
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  if ((${#missing[@]})); then
    echo "Installing ${missing[*]}"
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  fi
fi

[[ -x .venv/bin/pip ]] || python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check --editable "$python_package" &
pip_process=$!
# Compiling a library's sources together instantiates Eigen's templates once, and halves the time.
[[ -f build/CMakeCache.txt ]] || options+=(-G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
cmake -S . -B build --log-level=WARNING "${options[@]}"
cmake --build build --parallel "$(nproc)"
wait "$pip_process"
