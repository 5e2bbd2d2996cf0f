# For the tests of campaigns and findings.
# shellcheck disable=SC2034,SC2154 # the tests read these; bats sets $output

SAMPLES=$ROOT/tests/samples
FINDING=$(echo "$SAMPLES"/campaign-1/findings/*)
BRANCH=$ROOT/tests/litmus/branch.asm
SIM=(--set executor=sim --set executor_mode=F+R)
IN_ORDER=(--set executor=sim --set executor_cpu_profile=in-order)
# A campaign that finds nothing and costs little, and one that finds a leak in each test case.
QUIET=("${IN_ORDER[@]}" --set executor_mode=F+R -i 2 --seed 1)
LEAKY=("${SIM[@]}" -t "$BRANCH" -i 6 --seed 1)

# Prints a program of the given lines.
program() { printf '%s\n' "$@" .test_case_exit:; }

# Succeeds if the jq filter holds for the output of the last `run`.
holds() { [ "$(jq "$@" <<< "$output")" = true ]; }

# The same for the status of a campaign: `campaign_is FOLDER FILTER`.
campaign_is() { [ "$(assay status "$1" --json | jq "$2")" = true ]; }

# Changes a JSON file in place: `edit FILE FILTER`.
edit() { jq "$2" "$1" > edited.json && mv edited.json "$1"; }

# Prints a checksum and the name of each file under a folder.
contents() { (cd "$1" && find . -type f -print0 | sort -z | xargs -0 -r cksum); }

# Prints what must not depend on how a campaign was run: its counts, its groups and its findings.
results() {
	assay status "$1" --json | jq -c '[.test_cases, .measurements, .violations, .coverage,
		([.groups[] | [.name, .violations]] | sort), [.findings[] | sub(".*/"; "")]]'
	contents "$(assay status "$1" --json | jq -r .folder)/findings"
}

# Starts assay in the background, as process $campaign. Bash would have it ignore SIGINT.
start() {
	env --default-signal=INT "${ASSAY[@]}" "$@" > stdout 2> stderr 3>&- &
	campaign=$!
}

# Signals that process, and sets $status to how it ended.
finish() {
	kill "-$1" "$campaign" 2> /dev/null || true
	status=0
	wait "$campaign" 2> /dev/null || status=$?
	campaign=
}

# Waits until a command succeeds.
await() {
	for _ in {1..1200}; do
		! "$@" > /dev/null 2>&1 || return 0
		sleep 0.05
	done
	return 1
}

teardown() { [ -z "${campaign-}" ] || finish KILL; }
