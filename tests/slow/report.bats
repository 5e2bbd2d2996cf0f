#!/usr/bin/env bats
# The report's page, as headless Chromium lays it out.
load ../cli/common

setup_file() {
	command -v chromium > /dev/null || skip "chromium is not on PATH"
	cd "$BATS_FILE_TMPDIR" || return
	run -1 assay fuzz -c branch -n 6 --seed 1 --nonstop -w campaign --set executor=sim
	assay report campaign -o report.html
	inspect report.html light > light.json
	inspect report.html dark > dark.json
}

# inspect PAGE light|dark
inspect() {
	local -A schemes=([dark]=0 [light]=1)
	"$ROOT/tools/chromium.sh" --allow-file-access-from-files --dump-dom \
		--blink-settings=preferredColorScheme="${schemes[$2]}" \
		"file://$ROOT/tests/report/inspect.html#file://$PWD/$1" 2> chromium.log | grep '^{'
}

holds() { jq -e "${@:2}" "$BATS_FILE_TMPDIR/$1.json"; }

@test "the first thing on the page says that the results are simulated" {
	holds light '.top | startswith("Simulated results")'
}

@test "the page fetches nothing, and its links and cards work" {
	holds light '.fetched == 0 and .dead_links == 0 and .closed[0] > 0 and .closed[1] == 0'
}

@test "the page follows the light and dark schemes, with a contrast of 4.5 for all text" {
	holds light '.background > 0.8 and .contrast >= 4.5'
	holds dark '.background < 0.05 and .contrast >= 4.5'
}

@test "the page does not scroll sideways on a desktop, a tablet or a phone" {
	holds light '.overflow == [0, 0, 0]'
}

@test "each heat map shows its finding's counts as numbers, at the right lines" {
	jq -s 'map(.evidence)' "$BATS_FILE_TMPDIR"/campaign/findings/*/finding.json > evidence.json
	# shellcheck disable=SC2016
	holds light --slurpfile stored evidence.json '(.maps | sort) == ($stored[0] | map(.samples as $n |
		{sides: [.first, .second | .touches | map(100 * . / $n | round)], marked: .lines}) | sort)'
}

@test "hostile names stay text, and add no element or attribute" {
	local markup="\"'><script>alert(1)</script><img src=x onerror=alert(1)>&amp;"
	local long folder
	long=$(printf 'W%.0s' {1..100})
	folder=$'<svg onload=alert(1)>"\e\n\xff'$long
	cp -r "$BATS_FILE_TMPDIR/campaign" "$folder"
	for file in "$folder"/campaign.json "$folder"/findings/*/finding.json; do
		jq --arg text "$markup"$'\a' '(.. | objects | select(has("midr")) |
			.name, .system, .mitigations) = $text | (.. | objects | select(has("shape")) |
			.shape) = $text' "$file" > edited
		mv edited "$file"
	done
	assay report "$folder" -o hostile.html
	inspect hostile.html light > "$BATS_FILE_TMPDIR/hostile.json"
	# shellcheck disable=SC2016
	holds hostile --slurpfile plain "$BATS_FILE_TMPDIR/light.json" --arg text "$markup\\x07" \
		'.tags == $plain[0].tags and .attributes == $plain[0].attributes and
		.overflow == [0, 0, 0] and (.text | contains("cond: " + $text)) and
		(.text | contains($text + " (simulated)")) and
		(.title | contains("<svg onload=alert(1)>\"\\x1b\\x0a\\xffWWW"))'
}
