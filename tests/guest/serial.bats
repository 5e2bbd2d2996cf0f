# A guest with no PMU, and the agent at the far end of its second serial line.
load ../cli/common
load linux

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	start_guest bare 6.1 -c cortex-a72,pmu=off -- \
		-chardev socket,id=agent,path=agent.socket,server=on,wait=off \
		-device pci-serial,chardev=agent
	await_guests
}

teardown_file() { stop_guests; }

start_agent() { expect 0 'pidof assay-agent || assay-agent <> /dev/ttyS1 >&0 2>&0 &'; }

remote() {
	assay "$@" --set executor=remote \
		--set "executor_command=[socat, -, 'UNIX-CONNECT:$BATS_FILE_TMPDIR/agent.socket']"
}

@test "with pmu=off, fuzz and reproduce exit 3 and say why" {
	no_counters() {
		refuses PMU
		refuses timer --set executor=user
		says 3 PMU assay doctor
		says 3 PMU assay stat -t nops.bin -e inst_retired
	}
	in_guests bare no_counters
}

@test "with pmu=off, programs still give the model's results" {
	in_guests bare agrees 100
}

@test "through a serial line, the agent runs 1,000 programs in the module and refuses to fuzz" {
	in_guests bare start_agent
	run -0 --separate-stderr remote fuzz --set fuzzer=architectural -n 1000 -i 1 \
		--set inputs_per_class=1 --seed 1 --json
	jq -e '.test_cases == 1000 and .measurements >= 1000 and .violations == 0' <<< "$output"
	run -3 remote fuzz -n 1
	[[ $output == *cache* ]]
}

@test "a program that the module cannot prove is refused with its line and the mask" {
	in_guests bare start_agent
	run -2 remote fuzz --set fuzzer=architectural -t "$BATS_TEST_DIRNAME/unproven.asm"
	[[ $output == *unproven.asm:4:*'and x0, x0, #0x1fff; add x0, x0, x20'*'ldr x1, [x0]'* ]]
}

@test "the guest's log holds no warning" {
	in_guests bare log_is_clean
}
