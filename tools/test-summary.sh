#!/bin/bash
# Usage: test-summary.sh FOLDER
# Prints the failed and the skipped tests in FOLDER/*/*.tap, then the totals. Fails if a test did.
set -u
cd "$1" || exit

grep -l '^not ok' -- */*.tap | while read -r log; do
	printf '\n== %s\n' "$log"
	grep -v '^ok' "$log"
done
grep -Hi '^ok.*# skip' -- */*.tap
count() { cat -- */*.tap | grep -ci "$1"; }
skipped=$(count '^ok.*# skip')
passed=$(($(count '^ok') - skipped))
failed=$(count '^not ok')
echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" = 0 ] && [ $passed -gt 0 ]
