#!/bin/bash
# Usage: stages.sh ASSAY [CASES]
# The CPU time of each stage of a clean test case, on the workload that Revizor was timed on, and
# how it grows with the inputs and the program. Each row is the fastest of three campaigns.
set -euo pipefail

assay=$(realpath "$1")
cases=${2:-150}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cat > workload.yaml << 'END'
executor: sim
executor_cpu_profile: in-order
executor_mode: F+R
program_size: 64
avg_mem_accesses: 16
min_bb_per_function: 2
max_bb_per_function: 4
model_min_nesting: 1
model_max_nesting: 1
END

# row LABEL CASES [OPTION...]
row() {
	for _ in 1 2 3; do
		rm -rf run
		command time -f '{"peak_kib": %M}' -o peak "$assay" fuzz -c workload.yaml -n "$2" \
			--seed 1 -w run --json "${@:3}" > result 2> log || { cat log >&2; return 1; }
		jq -s add result peak
	done | jq -rs --arg row "$1" '
		def software: .generate + .model + .analyze;
		min_by(.cpu_seconds | software) | (1e6 / .test_cases) as $scale |
		[$row, (.cpu_seconds | .generate, .model, .analyze, software, .execute | . * $scale),
		 .peak_kib / 1024] | @tsv' |
		awk -F '\t' '{ printf "%-24s %9.0f %9.0f %9.0f %9.0f %9.0f %9.1f\n", $1, $2, $3, $4, $5, $6, $7 }'
}

printf '%-24s %9s %9s %9s %9s %9s %9s\n' 'us per test case' generate model analyze together \
	execute 'peak MiB'
for clause in seq cond bpas; do
	row "ct, $clause" "$cases" --set "contract_execution_clause=[$clause]"
done
row 'seq, P+P' "$((cases / 3))" --set executor_mode=P+P
row 'seq, 10 x the inputs' "$((cases / 5))" -i 500
row 'seq, 10 x the program' "$((cases / 3))" --set program_size=640 --set avg_mem_accesses=160
