#!/bin/sh
# One shard of a campaign as a task of a Slurm array job.
#
#   sbatch --array=0-7 slurm-array.sh DIR SHARDS SEED [OPTION of assay fuzz]...
#   sbatch --array=0-7 slurm-array.sh runs 8 42 -c branch -n 1000000
#   assay merge runs -o merged
#
# DIR must be on a file system that the nodes share. A task that is requeued or submitted again goes
# on where it stopped. To measure real cores, add --exclusive. ASSAY names the program.
#SBATCH --job-name=assay
#SBATCH --cpus-per-task=1
#SBATCH --requeue
#SBATCH --open-mode=append
set -eu

if [ $# -lt 3 ] || [ -z "${SLURM_ARRAY_TASK_ID-}" ]; then
	echo "Usage: sbatch --array=0-LAST slurm-array.sh DIR SHARDS SEED [OPTION]..." >&2
	exit 2
fi
folder=$1/shard-$SLURM_ARRAY_TASK_ID shard=$SLURM_ARRAY_TASK_ID/$2 seed=$3
shift 3
core=$(sed -n 's/^Cpus_allowed_list:\t\([0-9]*\).*/\1/p' /proc/self/status)

# At the time limit Slurm signals every process. The shell must stay until assay has saved.
trap : TERM
# Status 1 is a violation: a result, and no failure of the job.
"${ASSAY:-assay}" fuzz -w "$folder" --shard "$shard" --seed "$seed" --resume --nonstop \
	--set "executor_taskset=$core" "$@" || {
	status=$?
	[ "$status" = 1 ] || exit "$status"
}
