#!/bin/bash
# Usage: findings.sh ASSAY [SEEDS]
# How many test cases a campaign runs to its first finding on the simulator, over several seeds.
# Fails if a campaign finds nothing, or if a finding does not reproduce or shows on an in-order core.
set -euo pipefail

assay=$(realpath "$1")
seeds=${2:-11}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# expect STATUS WORD...: runs assay, and stops the benchmark if it exits with another status.
expect() {
	local status=0
	"$assay" "${@:2}" 2> log || status=$?
	((status == $1)) || { echo "assay ${*:2} exits $status, not $1" | cat log - >&2; exit 1; }
}

# row LABEL PROFILE_KEY [OPTION...]
row() {
	printf '%s\n' 'name: bench' 'noise: 0.05' "$2" > core.yaml
	rm -rf run* counts
	for ((seed = 1; seed <= seeds; seed++)); do
		expect 1 fuzz -n 2000 --seed "$seed" -w "run$seed" --json --set executor=sim \
			--set executor_cpu_profile=core.yaml "${@:3}" > result
		jq .test_cases result >> counts
		expect 1 reproduce "run$seed"/findings/* > /dev/null
		expect 0 reproduce "run$seed"/findings/* --set executor_cpu_profile=in-order > /dev/null
	done
	sort -n counts | awk -v row="$1" -v core="$2" '{ count[NR] = $1 } END {
		printf "%-24s %-30s %6d %6d\n", row, core, count[int((NR + 1) / 2)], count[NR] }'
}

printf '%-24s %-30s %6s %6s\n' campaign core median most
for mechanism in branch store-bypass; do
	for mode in P+P F+R E+R; do
		row "defaults, $mode" "speculation: [$mechanism]" --set "executor_mode=$mode"
	done
	row "--template $mechanism" "speculation: [$mechanism]" --template "$mechanism"
done
for mechanism in branch store-bypass straight-line indirect return fault; do
	row "-c $mechanism" "speculation: [$mechanism]" -c "$mechanism"
done
row '-c timing' 'early_divide: true' -c timing
