#!/bin/bash
# Usage: report.sh ASSAY
# Runs a campaign to 1,000 findings, and times writing its report and opening that in Chromium.
# Opening is from the browser's start to its exit after a screenshot; an empty page shows its share.
set -euo pipefail

assay=$(realpath "$1")
chromium=$(realpath "$(dirname "$0")/../tools/chromium.sh")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# best LABEL COMMAND...: the quickest of five runs.
best() {
	local TIMEFORMAT='%R %U %S'
	for _ in 1 2 3 4 5; do time "${@:2}" &> log; done 2> runs
	sort -n runs | awk -v row="$1" 'NR == 1 { printf "%-24s %8.2f %8.2f\n", row, $1, $2 + $3 }'
}

"$assay" fuzz -c branch -n 2500 -i 8 --seed 1 --nonstop -w campaign --set executor=sim \
	--set findings_per_group=1000 &> log || (($? == 1))
find campaign/findings -mindepth 1 -maxdepth 1 | sort | tail -n +1001 | xargs -r rm -r
"$assay" report campaign --json | jq -e '.findings == 1000' > /dev/null
echo '<!DOCTYPE html>' > empty.html

printf '%-24s %8s %8s\n' "1,000 findings, $(du -k campaign/report.html | cut -f1) KiB" 'wall s' 'CPU s'
best 'assay report' "$assay" report campaign
best 'Chromium, empty page' "$chromium" --window-size=1280,900 --screenshot "file://$PWD/empty.html"
best 'Chromium, the report' "$chromium" --window-size=1280,900 --screenshot \
	"file://$PWD/campaign/report.html"
