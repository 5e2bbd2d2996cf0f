# For the tests of `executor: remote`.

# Sets REMOTE to the flags that reach an agent through the given words.
through() {
	local words
	words=$(printf '%s\n' "$@" | jq -Rsc 'rtrimstr("\n") | split("\n")')
	# shellcheck disable=SC2034 # the tests read it
	REMOTE=(--set executor=remote --set "executor_command=$words")
}

# Prints a checksum of each program and input that a campaign's folder holds.
findings_of() {
	(cd "$1/findings" && cksum ./*/*.bin)
}
