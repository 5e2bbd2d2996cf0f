#!/bin/bash
# Usage: litmus.sh ASSAY
# Every cell of the litmus tables, in each mode, cache, replacement policy and prefetcher.
set -euo pipefail
# shellcheck source=tests/litmus/litmus.bash
source "$(dirname "$0")/../tests/litmus/litmus.bash"

binary=$(realpath "$1")
assay() { "$binary" "$@"; }
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

failed=0
for cache in '32 2 lru' '32 2 random' '64 4 plru' '64 4 random'; do
	read -r kib ways replacement <<< "$cache"
	for prefetcher in none next-line stride; do
		core branch,store-bypass "$kib" "$ways" "$replacement" "$prefetcher" 0.15
		for mode in F+R P+P E+R; do
			result=holds
			for heading in 'Branches and store bypass' Variations; do
				check_table "$heading" V --set "executor_mode=$mode" >&2 || result=FAILS failed=1
			done
			printf '%-12s %-10s %s  %s\n' "$cache" "$prefetcher" "$mode" "$result"
		done
	done
done
exit $failed
