#!/bin/bash
# Usage: run-test.sh LOG COMMAND...
# Runs a test program that speaks TAP, keeps its output in LOG, and prints one line about it. A
# program that dies, hangs or runs nothing counts as a failed test. test-summary.sh gives the verdict.
# TEST_SECONDS is the time limit.
set -u
log=$1
shift
mkdir -p "$(dirname "$log")"
# A test that calls make starts afresh, outside this make's pool of jobs.
env -u MAKEFLAGS -u MAKELEVEL timeout --foreground "${TEST_SECONDS:-900}" "$@" > "$log" 2>&1 < /dev/null
status=$?
if ! grep -q '^not ok' "$log" && { [ $status != 0 ] || ! grep -q '^ok' "$log"; }; then
	echo "not ok - it exited with status $status after $(grep -c '^ok' "$log") tests" >> "$log"
fi
name=${log#*/results/}
printf '  %-6s %s (%d tests, %d s)\n' "$(grep -q '^not ok' "$log" && echo FAIL || echo PASS)" \
	"${name%.tap}" "$(grep -Ec '^(not )?ok' "$log")" $SECONDS
