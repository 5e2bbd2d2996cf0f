# Checks the tables of README.md, for the tests and the benchmarks. The caller provides `assay`, and
# a current folder to write in.
LITMUS=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
ON_CORE=(--set executor=sim --set executor_cpu_profile=core.yaml)

# core SPECULATION KIB WAYS REPLACEMENT PREFETCHER NOISE [KEY: VALUE]...: writes core.yaml.
core() {
	printf '%s\n' 'name: litmus' "speculation: [$1]" "prefetcher: $5" "noise: $6" \
		"l1d: {size_kib: $2, ways: $3, line: 64, replacement: $4}" "${@:7}" > core.yaml
}

# Prints the rows of the tables under a heading, without their outer bars.
litmus_rows() {
	sed -n "/^## $1\$/,/^## /p" "$LITMUS/README.md" | grep '^| `' | tr -d '`' |
		sed 's/^| //; s/[ |]*$//'
}

# expect VERDICT PROGRAM CLAUSES [OPTION]...: one test case on ON_CORE gives the verdict, V or -.
expect() {
	local status=0 wanted=0 output
	[ "$1" = - ] || wanted=1
	rm -rf campaign
	output=$(assay fuzz -t "$LITMUS/$2" -n 1 --seed 1 -w campaign --save-violations false \
		"${ON_CORE[@]}" --set "contract_execution_clause=[$3]" "${@:4}" 2>&1) || status=$?
	[ "$status" = "$wanted" ] && return
	printf '%s under [%s] with %s: exit %s, not %s\n%s\n' "$2" "$3" "${*:4}" "$status" "$wanted" \
		"$output"
	return 1
}

# check_table HEADING VERDICT [OPTION]...: checks every cell, and takes each V for VERDICT.
check_table() {
	local program seq cond bpas both failed=0 rows
	rows=$(litmus_rows "$1" | tr -d '|' | tr V "$2")
	while read -r program seq cond bpas both; do
		expect "$seq" "$program" seq "${@:3}" || failed=1
		expect "$cond" "$program" cond "${@:3}" || failed=1
		expect "$bpas" "$program" bpas "${@:3}" || failed=1
		expect "$both" "$program" cond,bpas "${@:3}" || failed=1
	done <<< "$rows"
	return $failed
}
