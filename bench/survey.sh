#!/bin/bash
# Usage: survey.sh ASSAY [SURVEY OPTION...]
# Surveys simulated cores with known mechanisms. It fails unless each survey names exactly those.
set -euo pipefail
assay=$(realpath "$1")
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
TIMEFORMAT='%U s'
failed=0

while read -r speculation wanted noise size ways replacement; do
	printf '%s\n' 'name: surveyed' "speculation: $speculation" "noise: $noise" \
		"l1d: {size_kib: $size, ways: $ways, line: 64, replacement: $replacement}" > core.yaml
	found=$({ time "$assay" survey --json --timeout 45 --set executor=sim \
		--set executor_cpu_profile=core.yaml "$@" 2> /dev/null |
		jq -r '.contract + if .unexplained then ["unexplained"] else [] end | join("+")'; } 2> seconds) || true
	[ "$found" = "$wanted" ] || failed=1
	echo "$speculation, noise $noise, $size KiB in $ways ways: $found, wanted $wanted; $(< seconds)"
done << 'END'
[] seq 0.15 32 2 lru
[branch] cond 0.15 64 4 plru
[store-bypass] bpas 0.15 32 4 random
[branch,store-bypass] cond+bpas 0.15 32 8 plru
[branch,store-bypass] cond+bpas 0.05 32 2 lru
[straight-line] sls 0.05 64 4 plru
[indirect] btb 0.05 64 4 plru
[return] rsb 0.05 64 4 plru
[branch,store-bypass,straight-line,indirect,return] cond+bpas+sls+btb+rsb 0.05 64 4 plru
END
exit $failed
