#!/usr/bin/env bats
load study

survey() { assay survey --seed 1 -i 10 --set executor=sim --set executor_mode=F+R "$@"; }

@test "survey writes the contract and a witness, and keeps an earlier survey" {
	run -0 survey -n 12 -w out --set executor_cpu_profile="$(profile core branch)"
	[[ $output == *"cond "*"FOUND: out/witnesses/cond"*"bpas "*"nothing in "* ]]
	run -0 assay replay out/witnesses
	run -0 assay fuzz -c out/contract.yaml -n 3 -i 10 -w check
	before=$(fingerprint out)
	run -2 survey -w out
	[ "$(fingerprint out)" = "$before" ]
}

@test "a survey that tested nothing names no contract" {
	run -3 survey -n 3 -w out --set inputs_per_class=1 -i 1
	[[ $output == *"no contract has held"* ]]
	[ ! -e out/contract.yaml ]
}
