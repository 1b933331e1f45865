#!/usr/bin/env bash
# Sets up, then runs the linters and every test.
set -euo pipefail
cd "$(dirname "$0")/.."
jobs/setup.sh --tests
export PATH=$PWD/.venv/bin:$PATH

# The end-to-end tests mostly use one core, so the unit tests and the linters run beside them.
nice ctest --test-dir build --output-on-failure >build/ctest.log 2>&1 &
unit_tests=$!
nice tests/lint.sh >build/lint.log 2>&1 &
linters=$!
status=0
pytest || status=1
wait "$unit_tests" || status=1
wait "$linters" || status=1
cat build/ctest.log build/lint.log
exit "$status"
