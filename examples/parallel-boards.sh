#!/bin/sh
# Runs a campaign's shards on boards over ssh with GNU parallel, and fetches their folders.
#
#   parallel-boards.sh BOARDS DIR SHARDS SEED [OPTION of assay fuzz]...
#   parallel-boards.sh boards.txt runs 16 42 -c branch -n 1000000
#   assay merge runs -o merged
#
# BOARDS is a file with one ssh login a line. Each board needs assay and rsync. Any .yaml and .asm
# files in DIR go to the boards, so the options may name them. A shard that fails is tried on another
# board, and running the script again does the shards that are not finished.
# ASSAY names the program on the boards, and BOARD_DIR their working folder.
set -eu

if [ $# -lt 4 ]; then
	echo "Usage: parallel-boards.sh BOARDS DIR SHARDS SEED [OPTION]..." >&2
	exit 2
fi
boards=$(realpath -e -- "$1") folder=$2 shards=$3 seed=$4
shift 4
mkdir -p -- "$folder"
cd -- "$folder"

# Status 1 is a violation: a result, and no failure of the job.
# shellcheck disable=SC2016
set -- sh -c '"$@"; status=$?; exit $((status == 1 ? 0 : status))' sh \
	"${ASSAY:-assay}" fuzz -w 'shard-{}' --shard "{}/$shards" --seed "$seed" --resume --nonstop "$@"
for file in *.yaml *.asm; do
	[ ! -f "$file" ] || set -- --basefile "$file" "$@"
done

for shard in $(seq 0 $((shards - 1))); do
	grep -qs '"state": "finished"' "shard-$shard/campaign.json" || echo "$shard"
done | parallel --sshloginfile "$boards" --jobs 1 --retries 2 \
	--workdir "${BOARD_DIR:-assay-runs/$(basename "$PWD")-$seed}" --return 'shard-{}' \
	--joblog +joblog --quote "$@"
