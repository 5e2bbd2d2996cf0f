#!/bin/bash
# Usage: campaign.sh ASSAY startup|jobs|memory [CASES [PROFILE INPUTS]]
# What a campaign costs around its test cases, on a simulated core that keeps the contract.
set -euo pipefail
export LC_ALL=C
assay=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

campaign=(fuzz --seed 1 --json --set executor=sim --set executor_cpu_profile=in-order
	--set program_size=64 --set avg_mem_accesses=16 --set min_bb_per_function=2
	--set max_bb_per_function=4)

quietly() { "$@" 2> "$scratch/log" || { cat "$scratch/log" >&2 && return 1; }; }

# Prints the median wall time and the mean CPU time of 51 runs.
time_command() {
	local label=$1 TIMEFORMAT='%3R %3U %3S'
	shift
	for _ in {1..51}; do
		rm -rf "$scratch/run"
		{ time quietly "$@" > /dev/null; } 2>&1
	done | sort -n | awk -v label="$label" 'NR == 26 { wall = $1 } { cpu += $2 + $3 }
		END { printf "%s: %.0f ms, of which CPU %.1f ms\n", label, 1000 * wall, 1000 * cpu / NR }'
}

startup() {
	time_command "assay --version" "$assay" --version
	time_command "a campaign of one test case with one input" \
		"$assay" "${campaign[@]}" --set executor_mode=F+R -n 1 -i 1 -w "$scratch/run"
}

# The rate is on the wall clock, so it needs two idle cores. The CPU time shows what the pool costs.
scaling() {
	for mode in F+R P+P; do
		for jobs in 1 2; do
			quietly "$assay" "${campaign[@]}" --set "executor_mode=$mode" -n "$1" --jobs $jobs \
				-w "$scratch/$mode-$jobs"
		done | jq -rs 'def rate: .test_cases_per_second; def cost: .cpu_seconds.total / .test_cases;
			def fixed: . * 100 | round / 100;
			"\(.[0].mode): \(.[0] | rate | round) test cases a second with 1 job, \(.[1] | rate | round)" +
			" with 2 (\((.[1] | rate) / (.[0] | rate) | fixed) times);" +
			" CPU ms for each: \(.[0] | cost * 1000 | fixed) and \(.[1] | cost * 1000 | fixed)"'
	done
}

# On a core that leaks, findings and their groups count too.
memory() {
	for cases in $(($1 / 100)) "$1"; do
		env time -f %M -o "$scratch/peak" "$assay" "${campaign[@]}" --set executor_mode=F+R \
			--set "executor_cpu_profile=$2" --nonstop -n "$cases" -i "$3" -w "$scratch/$cases" \
			> "$scratch/result" 2> /dev/null || [ $? = 1 ]
		jq -r --arg peak "$(tail -1 "$scratch/peak")" '"\(.test_cases) test cases, \(.violations)" +
			" violations in \(.groups | length) groups: the largest process peaks at \($peak) KiB"' \
			"$scratch/result"
	done
}

case $2 in
startup) startup ;;
jobs) scaling "$3" ;;
memory) memory "${@:3}" ;;
*) echo "campaign.sh: unknown benchmark '$2'" >&2 && exit 2 ;;
esac
