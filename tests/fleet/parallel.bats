#!/usr/bin/env bats
# The GNU parallel recipe, with two logins to an sshd on loopback as its boards.
# shellcheck disable=SC2154 # start_sshd sets $port and $server

load ../cli/common
load ../cli/remote
load ../cli/runner

teardown() { [ -z "${server-}" ] || kill "$server"; }

write_boards() {
	cat > ssh.conf <<- END
		HostName 127.0.0.1
		Port $port
		IdentityFile $PWD/user_key
		IdentitiesOnly yes
		IdentityAgent none
		BatchMode yes
		UserKnownHostsFile $PWD/known_hosts
	END
	printf '%s\n' "1/ssh -F $PWD/ssh.conf board-"{a,b} > boards.txt
}

recipe() {
	env ASSAY="$BUILD/assay" BOARD_DIR="$PWD/board" PARALLEL_HOME="$PWD" \
		"$ROOT/examples/parallel-boards.sh" boards.txt runs 4 7 "$@"
}

@test "shards on boards, merged, give the results of the unbroken campaign" {
	start_sshd
	write_boards
	mkdir runs
	printf '%s\n' 'executor: sim' 'executor_mode: F+R' > 'runs/my config.yaml'
	local flags=(-i 8 -n 60 --set 'findings_per_group=2' --set 'contract_execution_clause=[ seq ]')

	# A failure is reported, and the next run makes up for it.
	run recipe -c absent.yaml "${flags[@]}"
	[[ $status != 0 && $output == *absent.yaml* ]]
	recipe -c 'my config.yaml' "${flags[@]}"
	grep board-a runs/joblog
	grep board-b runs/joblog
	assay merge runs -o merged
	run -1 assay fuzz -c 'runs/my config.yaml' "${flags[@]}" --seed 7 --nonstop -w whole
	diff <(results whole) <(results merged)
}
