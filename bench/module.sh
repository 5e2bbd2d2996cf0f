#!/bin/bash
# Usage: module.sh KERNEL CHECKS
# What a measurement costs in the module, and how long it masks interrupts. The guest runs under
# -icount, so the figures are exact counts of instructions.
set -euo pipefail

files=$(mktemp -d)
trap 'rm -rf "$files"' EXIT
cp "$1"/module/{assay,witness}.ko "$2" "$files"
echo 'insmod assay.ko && insmod witness.ko && checks kernel costs && checks kernel slices' \
	> "$files/run.sh"
"$(dirname "$0")/../tools/guest-boot.sh" -2 "$1" "$files" -icount shift=0 < /dev/null |
	grep -v '^\[\|^guest: exit 0'
