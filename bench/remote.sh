#!/bin/bash
# Usage: remote.sh BUILD
# What a local pipe to assay-agent costs, beside the same campaign on the built-in simulator. Times
# are the least of several runs: on the wall clock, and as CPU time of both processes.
set -euo pipefail

build=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
ln -s "$build/assay-agent" agent
TIMEFORMAT='%R %U %S'
RUNS=5

campaign() {
	rm -rf run
	"$build/assay" fuzz -n "$cases" -i 50 --seed 1 -w run --set "executor_mode=$mode" \
		--set 'contract_execution_clause=[cond, bpas]' "$@" > log 2>&1 || { cat log >&3; return 1; }
} 3>&4

printf '%-5s %10s %10s %9s %9s %15s %15s\n' mode local remote slower 'more CPU' 'bytes to agent' 'bytes to host'
exec 4>&2
for mode in F+R P+P; do
	cases=$([ "$mode" = F+R ] && echo 300 || echo 150)
	rm -f local remote
	for ((run = 0; run < RUNS; run++)); do
		{ time campaign --set executor=sim; } 2>> local
		{ time campaign --set executor=remote \
			--set 'executor_command=[./agent, --executor, sim]'; } 2>> remote
	done
	campaign --set executor=remote \
		--set 'executor_command=[sh, -c, "tee sent | ./agent --executor sim | tee received"]'
	awk -v mode="$mode" -v cases="$cases" -v sent="$(wc -c < sent)" -v received="$(wc -c < received)" '
		!(FILENAME in least) || $1 < least[FILENAME] { least[FILENAME] = $1 }
		!(FILENAME in cpu) || $2 + $3 < cpu[FILENAME] { cpu[FILENAME] = $2 + $3 }
		END {
			printf "%-5s %7.2f ms %7.2f ms %8.1f%% %8.1f%% %15d %15d\n", mode,
				1000 * least["local"] / cases, 1000 * least["remote"] / cases,
				100 * (least["remote"] / least["local"] - 1), 100 * (cpu["remote"] / cpu["local"] - 1),
				sent / cases, received / cases
		}' local remote
done
echo 'Each figure is for one test case of 100 inputs.'
