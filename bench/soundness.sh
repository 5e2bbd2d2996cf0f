#!/bin/bash
# Usage: soundness.sh ASSAY CASES
# Shares at least CASES random test cases among simulated cores that keep their contract, under every kind
# of noise. Any violation or mismatch is false: it fails the run, which keeps the finding.
set -euo pipefail
# shellcheck source=tests/litmus/litmus.bash
source "$(dirname "$0")/../tests/litmus/litmus.bash"

assay=$(realpath "$1")
scratch=$(mktemp -d)
cd "$scratch"

EVERY=branch,store-bypass,straight-line,indirect,return,fault
# mode, speculation, clauses, KiB, ways, replacement, prefetcher, noise, further noise
ROWS=(
	'F+R - seq 64 4 plru none 0.3 -'
	'F+R - seq 32 4 random stride 0.3 burst_noise:0.01'
	'F+R - seq 32 2 lru next-line 0.3 drift_noise:0.3'
	'P+P - seq 32 4 random stride 0.3 -'
	'P+P - seq 64 4 plru next-line 0.1 burst_noise:0.01'
	'E+R - seq 32 2 lru stride 0.3 drift_noise:0.3'
	'F+R branch cond 64 4 random next-line 0.3 -'
	'F+R branch cond 32 2 lru stride 0.1 drift_noise:0.3'
	'F+R branch cond 64 4 plru stride 0.05 line_noise:0.01'
	'P+P branch cond 32 2 lru stride 0.3 burst_noise:0.01'
	'F+R store-bypass bpas 32 2 random stride 0.3 -'
	'F+R store-bypass bpas 64 4 plru next-line 0.1 burst_noise:0.01'
	'P+P store-bypass bpas 64 4 plru none 0.3 drift_noise:0.3'
	'F+R branch,store-bypass cond,bpas 64 4 plru stride 0.3 burst_noise:0.01'
	'F+R branch,store-bypass cond,bpas 32 2 random none 0.3 drift_noise:0.3'
	'P+P branch,store-bypass cond,bpas 64 4 plru stride 0.3 -'
	'P+P branch,store-bypass cond,bpas 32 2 random next-line 0.3 -'
	'E+R branch,store-bypass cond,bpas 64 4 lru next-line 0.3 -'
	'TSC branch,store-bypass cond,bpas 64 4 plru stride 0.3 burst_noise:0.01'
	"F+R $EVERY cond,bpas,sls,btb,rsb,delayed-exception-handling 64 4 plru stride 0.3 -"
	'F+R branch cond 32 2 lru none 0.3 -'
	'F+R store-bypass bpas 64 4 plru none 0.3 -'
)

failed=0
printf '%7s %6s %12s %9s %7s  %s\n' cases false inconclusive runs/case 'CPU s' core
for row in "${!ROWS[@]}"; do
	read -r mode speculation clauses kib ways replacement prefetcher noise more <<< "${ROWS[row]}"
	more=${more#-}
	# Bursts make P+P ten times dearer, so those two cores get a fifth of the others' share.
	cases=$((($2 + 19) / 20))
	[[ $mode != P+P || $more != burst* ]] || cases=$(((cases + 4) / 5))
	core "${speculation#-}" "$kib" "$ways" "$replacement" "$prefetcher" "$noise" "${more/:/: }"
	"$assay" fuzz -n "$cases" --nonstop --seed "$((row + 1))" -w "row$row" --json --set executor=sim \
		--set executor_cpu_profile=core.yaml --set "executor_mode=$mode" \
		--set "contract_execution_clause=[$clauses]" > result 2> log || { failed=1; tail -n 3 log >&2; }
	jq -r '[.test_cases, .violations + .mismatches, .inconclusive, .measurements / .test_cases,
		.cpu_seconds.total] | @tsv' result |
		awk -v core="${ROWS[row]}" '{ printf "%7d %6d %12d %9.0f %7.1f  %s\n", $1, $2, $3, $4, $5, core }'
done
if [ "$failed" = 1 ]; then
	echo "The campaigns are kept in $scratch" >&2
	exit 1
fi
rm -rf "$scratch"
