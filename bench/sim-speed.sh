#!/bin/bash
# Usage: sim-speed.sh ASSAY
# Clean test cases in a second of CPU time on each shipped profile, on the workload that Revizor was
# timed on. Calibration and the software stages are included.
set -euo pipefail

assay=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

printf '%-12s %-5s %12s %10s %8s\n' profile mode 'test cases/s' runs/case us/run
for profile in in-order cortex-a76 cortex-a72 cortex-a53; do
	for mode in F+R P+P E+R; do
		"$assay" fuzz -n 100 --seed 1 -w "$scratch/$profile-$mode" --json --set executor=sim \
			--set "executor_cpu_profile=$profile" --set "executor_mode=$mode" \
			--set 'contract_execution_clause=[cond, bpas]' --set program_size=64 \
			--set avg_mem_accesses=16 --set min_bb_per_function=2 --set max_bb_per_function=4 \
			> "$scratch/result" 2> "$scratch/log" || { cat "$scratch/log" >&2; exit 1; }
		jq -r '[.test_cases / .cpu_seconds.total, .measurements / .test_cases,
			1e6 * .cpu_seconds.execute / .measurements] | @tsv' "$scratch/result" |
			awk -v p="$profile" -v m="$mode" '{ printf "%-12s %-5s %12.0f %10.0f %8.1f\n", p, m, $1, $2, $3 }'
	done
done
