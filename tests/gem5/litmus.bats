#!/usr/bin/env bats
# The litmus programs, through the unchanged harness.
load ../cli/common
load ../litmus/litmus
load gem5

MAIN='Branches and store bypass'

@test "on the out-of-order core, the litmus table holds in F+R" {
	on_gem5 o3 "${FORGETFUL[@]}"
	check_table "$MAIN" V -i 24 --set executor_mode=F+R
}

@test "and in P+P" {
	on_gem5 o3 "${FORGETFUL[@]}"
	check_table "$MAIN" V -i 24 --set executor_mode=P+P
}

@test "on the in-order core, every cell is a dash in both" {
	on_gem5 timing
	check_table "$MAIN" - -i 24 --set executor_mode=F+R
	check_table "$MAIN" - -i 24 --set executor_mode=P+P
}

@test "indirect branches, returns and faults leak within their clauses, and not past a fence" {
	local rows program clause setting
	on_gem5 o3
	rows=$(litmus_rows 'Other mechanisms' | sed 's/ | / /g' | grep -v straight-line)
	while read -r program _ clause setting; do
		set -- -i 8 --set executor_mode=F+R ${setting:+--set "$setting"}
		expect V "mechanisms/$program" seq "$@"
		expect - "mechanisms/$program" "$clause" "$@"
		expect - "mechanisms/${program%.asm}-fenced.asm" seq "$@"
	done <<< "$rows"
}
