#!/bin/sh
# Usage: demo.sh ASSAY DIR
# Finds a branch-misprediction leak on a simulated core with a random campaign, and reproduces it.
set -eu
assay=$1 folder=$2

# Shows and runs a command that must exit 1, which means a violation.
violates() {
	printf '\n$ %s\n' "$*"
	status=0
	"$@" || status=$?
	[ "$status" = 1 ] || {
		echo "The demo failed: expected a violation (status 1), and got status $status." >&2
		exit 1
	}
}

violates "$assay" fuzz -c branch --set executor=sim -w "$folder"
set -- "$folder"/findings/*
printf '\n$ cat %s\n' "$1/report.txt"
cat "$1/report.txt"
violates "$assay" reproduce "$1"
printf '\nThe leak was found and reproduced, on a simulated core. Next, try:\n'
printf '  %s\n' "$assay explain $1" "$assay minimize $1 -o $folder/minimized"
