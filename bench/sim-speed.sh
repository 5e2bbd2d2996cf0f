#!/bin/bash
# Usage: sim-speed.sh ASSAY
# Clean test cases in a second of CPU time on each shipped profile, on the workload that Revizor was
# timed on. Calibration and the software stages are included.
set -euo pipefail

assay=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# row PROFILE MODE NOISE
row() {
	"$assay" fuzz -n 200 --seed 1 -w "$scratch/$1-$2-$3" --json --set executor=sim \
		--set "executor_cpu_profile=$1" --set "executor_mode=$2" --set "executor_cpu_profile.noise=$3" \
		--set 'contract_execution_clause=[cond, bpas]' --set program_size=64 \
		--set avg_mem_accesses=16 --set min_bb_per_function=2 --set max_bb_per_function=4 \
		> "$scratch/result" 2> "$scratch/log" || { cat "$scratch/log" >&2; exit 1; }
	printf '%-12s %-5s %-5s' "$@"
	jq -r '[.test_cases / .cpu_seconds.total, .measurements / .test_cases,
		1e6 * .cpu_seconds.execute / .measurements] | @tsv' "$scratch/result" |
		awk '{ printf " %12.0f %10.0f %8.1f\n", $1, $2, $3 }'
}

printf '%-12s %-5s %-5s %12s %10s %8s\n' profile mode noise 'test cases/s' runs/case us/run
for profile in in-order cortex-a76 cortex-a72 cortex-a53; do
	for mode in F+R P+P E+R; do
		row $profile $mode 0.05
	done
	row $profile F+R 0.2
	row $profile P+P 0.2
done
