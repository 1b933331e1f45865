#!/usr/bin/env bash
# Sets up, then runs the linters and every test.
set -euo pipefail
cd "$(dirname "$0")/.."
jobs/setup.sh --tests
export PATH=$PWD/.venv/bin:$PATH

# The end-to-end tests spend much of their time waiting, so the linters run beside them.
nice tests/lint.sh >build/lint.log 2>&1 &
linters=$!
status=0
ctest --test-dir build --output-on-failure || status=1
pytest || status=1
wait "$linters" || status=1
cat build/lint.log
exit "$status"
