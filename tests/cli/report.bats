#!/usr/bin/env bats
# assay report. tests/slow/report.bats looks at the page in a browser.
load common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	run -1 assay fuzz -c branch -n 5 -i 10 --seed 1 --nonstop -w campaign --set executor=sim \
		--set findings_per_group=2
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$BATS_FILE_TMPDIR/campaign" .
	FINDINGS=(campaign/findings/*)
}

# The text of the nodes that an XPath selects in a page.
text_at() { xmllint --html --xpath "normalize-space($2)" "$1" 2> /dev/null; }

stored() { jq -r "$1" "${FINDINGS[0]}/finding.json"; }

edit() { jq "$1" "$2" > edited && mv edited "$2"; }

@test "a report has the campaign's totals and groups, and a card for each stored finding" {
	run -0 assay report campaign
	[ "$output" = campaign/report.html ]
	assay status campaign --json > status.json
	[ "$(text_at "$output" '//ul/li[1]')" = "$(jq .violations status.json) violations" ]
	[ "$(text_at "$output" '//ul/li[3]')" = '5 test cases' ]
	[ "$(text_at "$output" '//table//a')" = "$(jq -r '.groups[0].name' status.json)" ]
	[ "$(text_at "$output" '//table/tr[2]/td[2]')" = "$(jq '.groups[0].violations' status.json)" ]
	[ "$(text_at "$output" '//table/tr[2]/td[3]')" = 2 ]
	[ "$(text_at "$output" 'count(//details)')" = "${#FINDINGS[@]}" ]
}

@test "a card has the finding's annotated listing, counts, statistics and replay rate" {
	edit '.evidence.first += {cycles: 7001, events: 7002} | .replay = {attempts: 8, reproduced: 6} |
		.evidence.second += {cycles: 7003, events: 7004}' "${FINDINGS[0]}/finding.json"
	assay report "${FINDINGS[0]}" -o page
	[[ $(text_at page '//mark[@class="origin"]') == "$(stored .cause.speculation_start) "*starts ]]
	[[ $(text_at page '//mark[@class="transmitter"]') == "$(stored .cause.transmitter) "*transmits* ]]
	grep -q 'Cycles, median<td>7001<td>7003' page
	grep -q 'L1D_CACHE_REFILL, median</th><td>7002<td>7004' page
	grep -q "in $(stored .evidence.samples) paired samples" page
	grep -qF '6 of 8 (75%)' page
}

@test "the banner tells simulated results from those of a chip, whose identity is shown" {
	edit '.simulated = false | .executor = "kernel" | .cpu += {platform: "unknown", host: "kernel",
		name: "", midr: "0x410fd083", core: 2}' "${FINDINGS[0]}/finding.json"
	assay report "${FINDINGS[0]}" -o chip.html --json | jq -e '.simulated == false'
	grep -q 'Cortex-A72.*MIDR 0x410fd083, core 2' chip.html
	[[ $(text_at chip.html //main) != *imulated* && -z $(text_at chip.html '//*[@class="banner"]') ]]
	assay report campaign -o mixed.html
	[[ $(text_at mixed.html '//*[@class="banner"]') == 'Some results are simulated'* ]]
}

@test "a clean campaign says what it could have missed, and a failed one is not called clean" {
	assay fuzz -c clean -n 2 -i 10 --seed 1 -w clean --set executor=sim
	assay report clean
	grep -q 'No violation in 2 test cases. A leak that shows in under [0-9]*%' clean/report.html
	edit '.state = "failed"' clean/campaign.json
	assay report clean
	grep -q 'No result: the campaign failed' clean/report.html
	run -1 grep 'No violation' clean/report.html
}

@test "a mismatch and a timing leak have no heat map" {
	edit '.kind = "mismatch" | .input = 3 | .reason = "x0 is <1>"' "${FINDINGS[0]}/finding.json"
	edit '.mode = "TSC" | .evidence.lines = []' "${FINDINGS[1]}/finding.json"
	assay report "${FINDINGS[0]}" -o mismatch.html
	[[ $(text_at mismatch.html //main) == *'not a leak'*'input 3'*'x0 is <1>'* ]]
	assay report "${FINDINGS[1]}" -o timing.html
	[[ $(text_at timing.html //main) == *'the time that they take'*'Cycles, median'* ]]
	run -1 grep '<figure' mismatch.html timing.html
}

@test "several campaigns and stray findings each get a section" {
	mkdir fleet && cp -r campaign fleet/a && cp -r campaign fleet/b && cp -r "${FINDINGS[0]}" fleet/c
	assay report fleet/ --json | jq -e --argjson each "${#FINDINGS[@]}" '.campaigns == 2 and
		.findings == 2 * $each + 1 and .unreadable == [] and .report == "fleet/report.html"'
	[ "$(text_at fleet/report.html 'count(//section[2]//details)')" = "${#FINDINGS[@]}" ]
	[ "$(text_at fleet/report.html '//section[3]//summary/bdi')" = c ]
}

@test "markup, control characters and stray bytes in a path stay text in the page and the JSON" {
	local name=$'<script>"\'&\e[2J\xff'
	mv campaign "$name"
	assay report "$name" --json | jq -e '.report | startswith("<script>\"\u0027&\u001b[2J\\xff")'
	[ "$(text_at "$name/report.html" //title)" = "assay report: <script>\"'&\\x1b[2J\\xff" ]
	run -1 env LC_ALL=C grep -aE $'<script|\e|\xff' "$name/report.html"
}

@test "a damaged finding is named, on the page too, and the rest is reported" {
	truncate -s 100 "${FINDINGS[0]}/finding.json"
	cp -r campaign before
	run -2 --separate-stderr assay report campaign -o page --json
	# shellcheck disable=SC2154
	[[ $stderr == *"${FINDINGS[0]}/finding.json"* ]]
	jq -e --arg folder "${FINDINGS[0]}" '.unreadable[0].folder == $folder' <<< "$output"
	[[ $(text_at page //main) == *incomplete*"${FINDINGS[0]}/finding.json"* ]]
	[ "$(text_at page 'count(//details)')" = $((${#FINDINGS[@]} - 1)) ]
	run -2 assay report "${FINDINGS[0]}"
	diff -r before campaign
}

@test "a folder with nothing to report, or an output that cannot be written, exits 2" {
	mkdir empty
	run -2 assay report empty
	[[ $output == *'no campaign and no finding'* && ! -e empty/report.html ]]
	run -2 assay report absent
	[[ $output == *'absent: No such file'* ]]
	run -2 assay report campaign -o absent/page
	[[ $output == *'cannot write absent/page'* ]]
}

@test "a link that the folder brings is replaced, and one that the user names is followed" {
	echo mine > mine && ln -s ../mine campaign/report.html && ln -s target link
	assay report campaign
	[ "$(< mine)" = mine ]
	assay report campaign -o link
	cmp target campaign/report.html
}
