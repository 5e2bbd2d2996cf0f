#!/usr/bin/env bats
# The agent through a pipe, and what happens when the link misbehaves.
# shellcheck disable=SC2016 # the commands are for another shell

load common
load remote

LEAK=(-t "$ROOT/tests/litmus/branch.asm" -i 10 --seed 1)

# Runs a shell command in which `agent` is a simulator's agent.
through_shell() {
	through bash -c "agent() { ${AGENT[*]@Q} --executor sim; }; $1"
}

@test "a remote simulator finds what a local one finds, and says that it is simulated" {
	run -1 assay fuzz --set executor=sim "${LEAK[@]}" -n 3 -w local
	through "${AGENT[@]}" --executor sim
	run -1 --separate-stderr assay fuzz "${REMOTE[@]}" "${LEAK[@]}" -n 3 -w remote --json
	jq -e '.executor == "remote" and .simulated and .violations == 1' <<< "$output"
	[ "$(findings_of local)" = "$(findings_of remote)" ]
	grep -qi simulated remote/findings/*/report.txt
	run -1 assay reproduce remote/findings/*
	run -1 assay reproduce "${REMOTE[@]}" local/findings/*
}

@test "the host's profile reaches the agent, after a banner" {
	through_shell 'echo "Last login: yesterday"; head -c 5000 /bin/sh; agent'
	run -0 assay fuzz "${REMOTE[@]}" --set executor_cpu_profile=in-order "${LEAK[@]}" -n 1
}

@test "an agent that cannot measure says why, and does not fall back on the simulator" {
	[ ! -e /dev/assay ] || skip "the module is loaded"
	through "${AGENT[@]}"
	run -3 assay fuzz "${REMOTE[@]}" "${LEAK[@]}"
	[[ $output == *"agent: "* ]]
}

@test "a missing command, or one that is no agent, is named" {
	run -2 assay fuzz --set executor=remote
	[[ $output == *executor_command* ]]
	through "ssh board"
	run -3 assay fuzz "${REMOTE[@]}"
	[[ $output == *"cannot run 'ssh board'"*"list of words"* ]]
	through_shell 'echo "assay-agent: not found on the board"; exit 127'
	run -3 assay fuzz "${REMOTE[@]}"
	[[ $output == *"no agent answered"*"status 127"*'"assay-agent: not found on the board"'* ]]
	through yes
	run -3 assay fuzz "${REMOTE[@]}"
	[[ $output == *"1 MiB and no frame"* ]]
}

@test "an agent of another version is refused" {
	# A WELCOME header of version 2, with its checksums.
	printf '%b' '\xa5\x41\x73\x41\x02\x00\x02\x00\x00\x00\x00\x00' \
		'\x00\x00\x00\x00\x99\xe9\xd8\x51\xe7\x2b\xbb\x0e' > welcome
	through_shell 'cat welcome; cat > /dev/null'
	run -3 assay fuzz "${REMOTE[@]}"
	[[ $output == *"agent speaks protocol version 2, and this assay version 1"* ]]
}

@test "the agent explains its usage" {
	run -0 "${AGENT[@]}" --version
	[[ $output == *"protocol 1"* ]]
	run -2 "${AGENT[@]}" --executor remote
	[[ $output == *"no executor is called 'remote'"* ]]
	run -2 "${AGENT[@]}" sim
	[[ $output == Usage:* ]]
}
