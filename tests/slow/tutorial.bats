#!/usr/bin/env bats
load ../cli/common

@test "the tutorial's commands run, and exit as it says" {
	# shellcheck disable=SC2016 # the backquotes are Markdown's, and the $? is the script's
	sed -n '/^```sh$/,/^```$/{/^```/d; s/^\(.*[^ ]\) *# exits 1$/s=0; \1 || s=$?; [ $s = 1 ]/; p}' \
		"$ROOT/docs/tutorial.md" > tutorial.sh
	PATH=$BUILD:$PATH run -0 bash -ex tutorial.sh
	[[ $output == *"Explained by: cond"*"Cheapest: "* ]]
	grep -q isb fenced.asm
	xmllint --noout leaks.xml
}
