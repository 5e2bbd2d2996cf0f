#!/bin/bash
# Usage: minimize.sh ASSAY [FINDINGS]
# Minimizes and explains random findings on simulated cores that have one mechanism each. It fails if
# a minimized finding does not violate, or if a finding's cause is not the core's mechanism.
set -euo pipefail
assay=$(realpath "$1")
findings=${2:-30}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
TIMEFORMAT='%U'

median() { sort -g | awk '{ v[NR] = $1 } END { print v[int(NR / 2) + 1] " (most " v[NR] ")" }'; }

study() {
	local mechanism=$1 clause=$2 seed finding
	for ((seed = 1; seed <= findings; seed++)); do
		finding=$("$assay" fuzz --json --seed $seed -w "$mechanism-$seed" --set executor=sim \
			--set executor_mode=F+R --set executor_cpu_profile="$mechanism.yaml" 2> /dev/null |
			jq -er '.findings[0]' || true)
		{ time "$assay" minimize --json "$finding" -o "small-$mechanism-$seed" 2> /dev/null |
			jq .instructions >> "$mechanism.sizes"; } 2>> "$mechanism.seconds"
		for folder in "$finding" "small-$mechanism-$seed"; do
			if ! "$assay" replay "$folder" > /dev/null 2>&1 ||
				! "$assay" explain --json "$folder" | jq -e ".explained_by == [\"$clause\"]" > /dev/null; then
				echo "$folder does not violate, or is not explained by $clause" | tee -a wrong >&2
			fi
		done
	done
	echo "$mechanism: $findings findings; median $(median < "$mechanism.sizes") instructions," \
		"$(median < "$mechanism.seconds") s of CPU time"
}

for pair in branch:cond store-bypass:bpas; do
	printf 'name: %s\nspeculation: [%s]\nnoise: 0.05\n' "${pair%:*}" "${pair%:*}" > "${pair%:*}.yaml"
	study "${pair%:*}" "${pair#*:}"
done
[ ! -e wrong ]
