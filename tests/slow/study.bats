#!/usr/bin/env bats
load ../cli/study

survey() {
	assay survey --json --seed 1 -i 25 --set executor=sim --set executor_mode=F+R \
		--set executor_cpu_profile="$1" "${@:2}" 2> /dev/null
}

@test "random findings minimize, still violate, and are explained by the core's mechanism" {
	run -0 "$ROOT/bench/minimize.sh" "$BUILD/assay" 3
	[[ $output == "branch: 3 findings; median "[1-8]" "*"store-bypass: 3 findings; median "[1-8]" "* ]]
}

@test "survey finds nothing on an in-order core" {
	run -0 survey "$(profile core '')" -n 100
	holds '.contract == ["seq"] and all(.mechanisms[]; .found | not)'
}

@test "survey tells all the mechanisms apart" {
	run -0 survey "$(profile core 'branch, store-bypass, straight-line, indirect, return')" -n 200
	holds '.contract == ["cond", "bpas", "sls", "btb", "rsb"]'
	run -0 assay replay survey-1/witnesses
}

@test "survey reports a leak that no clause covers, and adds none for it" {
	printf '%s\n' 'name: chaser' 'speculation: []' 'prefetcher: pointer' > chaser.yaml
	run -1 survey chaser.yaml -n 10
	holds '.unexplained and .contract == ["seq"]'
}

@test "an interrupted minimizer keeps the best so far" {
	find_leak big "$(profile core branch)" --set program_size=600 --set avg_mem_accesses=40
	mkfifo progress
	"${ASSAY[@]}" minimize --json big -o small > result.json 2> progress &
	{ grep -qm 1 'Reproduced' && kill -TERM $! && cat; } < progress
	status=0
	wait $! || status=$?
	[ $status = 130 ]
	jq -e '.finished == false' result.json
	run -1 assay reproduce small
}
