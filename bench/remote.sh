#!/bin/bash
# Usage: remote.sh BUILD
# What a local pipe to assay-agent costs, beside the same campaign on the built-in simulator. A
# machine's speed drifts, so the two take turns, and each figure is the median over those pairs.
set -euo pipefail
export LC_ALL=C

build=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
ln -s "$build/assay-agent" agent
TIMEFORMAT='%R %U %S'
PAIRS=21
CASES=100

campaign() {
	rm -rf run
	"$build/assay" fuzz -n $CASES -i 50 --seed 1 -w run --set "executor_mode=$mode" \
		--set 'contract_execution_clause=[cond, bpas]' "$@" > log 2>&1 || { cat log >&3; return 1; }
} 3>&4

# median EXPRESSION: of the wall, user and system times, local ($1-$3) and remote ($4-$6).
median() { paste local remote | awk "{ print $1 }" | sort -g | sed -n "$((PAIRS / 2 + 1))p"; }

printf '%-5s %10s %9s %9s %15s %15s\n' mode local slower 'more CPU' 'bytes to agent' 'bytes to host'
exec 4>&2
for mode in F+R P+P; do
	rm -f local remote
	for ((pair = 0; pair < PAIRS; pair++)); do
		{ time campaign --set executor=sim; } 2>> local
		{ time campaign --set executor=remote \
			--set 'executor_command=[./agent, --executor, sim]'; } 2>> remote
	done
	campaign --set executor=remote \
		--set 'executor_command=[sh, -c, "tee sent | ./agent --executor sim | tee received"]'
	# shellcheck disable=SC2016 # awk's fields
	printf '%-5s %7.2f ms %8.1f%% %8.1f%% %15d %15d\n' "$mode" "$(median "1000 * \$1 / $CASES")" \
		"$(median '100 * ($4 / $1 - 1)')" "$(median '100 * (($5 + $6) / ($2 + $3) - 1)')" \
		$(($(wc -c < sent) / CASES)) $(($(wc -c < received) / CASES))
done
echo 'Each figure is for one test case of 100 inputs.'
