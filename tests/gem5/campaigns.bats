#!/usr/bin/env bats
# Random campaigns: the generator's leaks show on a simulator that is not ours, and nothing else does.
load ../cli/common
load gem5

@test "random integer programs violate seq, and keep cond and bpas" {
	on_gem5 o3
	for seed in 1 2; do
		finds "gem5 seed $seed" cond,bpas -c gem5 --seed "$seed"
	done
}

@test "the store-bypass campaign finds its leak" {
	on_gem5 o3 "${FORGETFUL[@]}"
	finds store-bypass bpas -c store-bypass --seed 1 "${NO_FLAGM[@]}"
}

@test "so does the indirect campaign" {
	on_gem5 o3
	finds indirect sls,btb -c indirect --seed 1 "${NO_FLAGM[@]}"
}

@test "so does the return campaign" {
	on_gem5 o3
	finds return sls,rsb -c return --seed 1 "${NO_FLAGM[@]}"
}

@test "so does the fault campaign" {
	on_gem5 o3
	finds fault delayed-exception-handling -c fault --seed 1 "${NO_FLAGM[@]}"
}

@test "200 random test cases on the in-order core give no violation" {
	on_gem5 timing
	run -0 --separate-stderr assay fuzz -c gem5 -n 200 --seed 1 --json "${ON_CORE[@]}"
	jq -e '.test_cases == 200 and .inconclusive == 0' <<< "$output"
}

@test "20 on the out-of-order core give none under cond and bpas" {
	on_gem5 o3 "${FORGETFUL[@]}"
	run -0 --separate-stderr assay fuzz -c gem5 -n 20 -i 20 --seed 1 --json \
		--set 'contract_execution_clause=[cond, bpas]' "${ON_CORE[@]}"
	jq -e '.test_cases == 20 and .inconclusive == 0' <<< "$output"
}

@test "the stored finding replays, but not on the in-order core" {
	on_gem5 o3
	assay replay "$ROOT/tests/samples/gem5" "${ON_CORE[@]}"
	on_gem5 timing
	assay replay "$ROOT/tests/samples/gem5" "${ON_CORE[@]}" --expect clean
}
