#!/usr/bin/env bats
# Campaign folders: the lock, `--resume`, `status`, `--shard` and `merge`.
# shellcheck disable=SC2016,SC2154 # jq's variables; bats sets $stderr

load common
load runner

@test "a running campaign is locked and shows its progress, and Ctrl-C ends it with 130" {
	start fuzz "${QUIET[@]}" -n 100000000 -w run --json
	await campaign_is run '.test_cases > 0'
	run -0 assay status run --json
	holds '.state == "running" and .test_cases_per_second > 0'
	run -2 assay fuzz "${QUIET[@]}" -w run --resume
	[[ $output == *"locked by a running campaign"* ]]
	finish INT
	[ "$status" = 130 ]
	output=$(< stdout)
	holds '.state == "interrupted" and .violations == 0 and .unfinished == []'
}

@test "the test case that a killed campaign was running is named and kept" {
	start fuzz "${QUIET[@]}" -n 100000000 -w run
	await campaign_is run '.test_cases > 0'
	finish KILL
	run -0 assay status run
	[[ $output == *killed*"Killed in:"* ]]
	run -0 --separate-stderr assay fuzz "${QUIET[@]}" -n 1 -w run --resume --json
	[[ $stderr == *"was running when the run died"* ]]
	local kept
	kept=$(jq -r '.unfinished[0].folder' <<< "$output")
	assay trace -t "$kept/program.asm" -i "$kept"/input*.bin
}

@test "--timeout ends a campaign, which can go on" {
	run -0 --separate-stderr assay fuzz "${QUIET[@]}" -n 100000000 --timeout 1 --json
	holds '.state == "timed-out" and .test_cases > 0'
}

@test "--resume starts in an empty folder, counts the whole campaign, and refuses a change" {
	assay fuzz "${QUIET[@]}" -n 2 -w run --resume
	cp run/campaign.json before
	for change in '--set=program_size=9|program_size' '--seed=2|its seed is 1' '-i3|2 inputs' \
		'--shard=0/2|shard 0/1' "-t$BRANCH|program or template"; do
		run -2 assay fuzz "${QUIET[@]}" -w run --resume "${change%|*}"
		[[ $output == *"cannot resume"*"${change#*|}"* ]]
	done
	cmp before run/campaign.json
	run -0 --separate-stderr assay fuzz "${QUIET[@]}" -n 3 -w run --resume --json
	holds '.test_cases == 3 and .state == "finished"'
}

@test "a new campaign in a used folder keeps the earlier one's findings and books" {
	cp -r "$SAMPLES/campaign-1" run
	run -0 assay fuzz "${QUIET[@]}" -n 1 -w run
	[[ $output == *"this is a new campaign"* ]]
	diff -r "$SAMPLES/campaign-1/findings" run/findings
	cmp "$SAMPLES/campaign-1/campaign.json" run/.assay/campaign-1.json
}

@test "campaign folders of format 1 are read, resumed and merged" {
	run -0 assay status "$SAMPLES/campaign-1" "$SAMPLES/merged-1" --json
	holds -s 'map([.state, .test_cases, .violations]) == [["finished", 1, 1], ["merged", 4, 0]]'
	cp -r "$SAMPLES/campaign-1" run
	# The sample's profile lacks a key that is newer.
	jq -r '.config[]' run/campaign.json > stored.yaml
	run -1 --separate-stderr assay fuzz -c stored.yaml "${LEAKY[@]}" -w run --resume -n 2 --nonstop --json
	holds '.test_cases == 2'
	run -0 assay merge run "$SAMPLES/merged-1" -o merged --json
	holds -s 'map(.test_cases) | sort == [2, 4]'
}

@test "status lists the forms that ran, and those that ran under speculation" {
	assay fuzz "${QUIET[@]}" -t "$BRANCH" -n 1 --set contract_execution_clause=cond
	run -0 assay status --json
	holds '.coverage | (.architectural | index("b_cond")) and (.speculative | index("ldr_imm")) and
		(.speculative | index("b_cond") | not)'
	run -0 assay status --coverage
	[[ $output == *$'general-cond_branch\n  architectural only  b_cond\n  not run '*cbz* ]]
}

@test "status goes on past a damaged campaign, and exits 2" {
	mkdir bad && cp "$SAMPLES/campaign-1/campaign.json" bad
	edit bad/campaign.json '.findings[0].id = "../../x"'
	run -2 --separate-stderr assay status bad "$SAMPLES/campaign-1"
	[[ $stderr == *"bad/campaign.json: damaged"* && $output == *"1 violation"* ]]
}

@test "merge counts a repeated shard once, names a missing one, and keeps CPUs apart" {
	assay fuzz "${QUIET[@]}" -n 3 --shard 0/2 -w runs/old
	assay fuzz "${QUIET[@]}" -n 5 --shard 0/2 -w runs/new
	cp -r "$SAMPLES/campaign-1" runs/a && cp -r "$SAMPLES/campaign-1" runs/b
	run -0 --separate-stderr assay merge runs -o first --json
	holds -s 'map([.cpu.name, .test_cases, .violations, (.findings | length)]) ==
		[["cortex-a76", 1, 1, 1], ["in-order", 3, 0, 0]]'
	[[ $stderr == *"shards of seed 1 are missing"* ]]
	diff -r "$FINDING" first/cortex-a76-simulated-*/findings/*

	assay fuzz "${QUIET[@]}" -n 5 --shard 1/2 -w runs/last
	run -0 assay merge first runs -o second --json
	holds -s 'map([.test_cases, .violations]) == [[1, 1], [5, 0]]'
}

@test "merge writes all or nothing" {
	cp -r "$SAMPLES/campaign-1" run
	run -2 assay merge run -o run
	[[ $output == *"not empty"* ]]
	truncate -s 1 run/findings/*/input_0000.bin
	mkdir out
	run -2 assay merge run -o out/merged
	[[ $output == *"input_0000.bin: damaged"* && -z $(ls -A out) ]]
}
