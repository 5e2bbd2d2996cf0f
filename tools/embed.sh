#!/bin/bash
# Prints a row of support/shipped.c's table for each file given.
set -euo pipefail

for path in "$@"; do
	name=${path##*/}
	printf '{"%s/", "%s", ""\n' "${path%/*}" "${name%.*}"
	sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' "$path"
	printf '},\n'
done
