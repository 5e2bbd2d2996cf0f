#!/usr/bin/env bats
# The array job on a real Slurm of one node, in a network namespace that has only loopback.

load ../cli/common
load ../cli/runner

CAMPAIGN=("${SIM[@]}" -i 8 -n 60 --set findings_per_group=2)
daemons=()

inside() { nsenter --net="/proc/${daemons[0]}/ns/net" "$@"; }

daemon() {
	nsenter --net="/proc/${daemons[0]}/ns/net" "$@" >> daemons.log 2>&1 3>&- &
	daemons+=($!)
}

teardown() {
	[ -n "${daemons[*]}" ] || return 0
	inside scancel --me || true
	kill "${daemons[@]}"
	wait "${daemons[@]}" || true
}

write_config() {
	local node
	node=$(hostname -s)
	export SLURM_CONF=$PWD/slurm.conf
	mkdir state spool
	cat > slurm.conf <<- END
		ClusterName=assay
		SlurmctldHost=$node(127.0.0.1)
		SlurmUser=root
		AuthInfo=socket=$PWD/munge.socket,cred_expire=5
		StateSaveLocation=$PWD/state
		SlurmdSpoolDir=$PWD/spool
		SlurmctldPidFile=$PWD/slurmctld.pid
		SlurmdPidFile=$PWD/slurmd.pid
		MailProg=/bin/true
		ProctrackType=proctrack/linuxproc
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SlurmdParameters=config_overrides
		NodeName=$node NodeAddr=127.0.0.1 CPUs=2
		PartitionName=all Nodes=ALL Default=YES State=UP
	END
}

node_is_idle() { [ "$(inside sinfo -ho %t)" = idle ]; }

setup() {
	[ "$(id -u)" = 0 ] || skip "slurmd needs root"
	cd "$BATS_TEST_TMPDIR" || return
	# The C library resolves no name unless there is an address besides 127.0.0.1.
	unshare --net sh -c 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && touch up &&
		exec sleep 600' 3>&- &
	daemons=($!)
	await test -e up
	write_config
	mungekey --create --keyfile munge.key
	daemon munged --foreground --force --socket "$PWD/munge.socket" --key-file "$PWD/munge.key" \
		--pid-file "$PWD/munge.pid" --seed-file "$PWD/munge.seed"
	await test -S munge.socket
	daemon slurmctld -D
	daemon slurmd -D
	await node_is_idle || { cat daemons.log && false; }
}

submit() { inside env ASSAY="$BUILD/assay" sbatch --parsable "$1" "$2" "$ROOT/examples/slurm-array.sh" "${@:3}"; }

@test "an array job, merged, gives the results of the unbroken campaign" {
	submit --wait --array=0-3 runs 4 7 "${CAMPAIGN[@]}"
	assay merge runs -o merged
	run -1 assay fuzz "${CAMPAIGN[@]}" --seed 7 --nonstop -w whole
	diff <(results whole) <(results merged)
}

@test "a cancelled task saves its work, and goes on when it is submitted again" {
	local job
	job=$(submit --requeue --array=1 runs 2 1 "${QUIET[@]}" -n 100000000)
	await campaign_is runs '.state == "running" and .test_cases > 0'
	inside scancel "$job"
	await campaign_is runs '.state == "interrupted"'
	local saved
	saved=$(assay status runs --json | jq .test_cases)
	submit --wait --array=1 runs 2 1 "${QUIET[@]}" -n $((2 * saved + 10))
	grep -q Resuming slurm-*.out
	[ "$(assay status runs --json | jq .test_cases)" = $((saved + 5)) ]
}
