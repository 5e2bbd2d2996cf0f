#!/usr/bin/env bats
# Configs on disk and on the command line. tests/unit/test_config.c has the values themselves.
load common

value() { assay config --json "${@:2}" | jq -c ".$1"; }

@test "the reference page is what the schema table prints" {
	sed '1,/^<!-- make reference/d' "$ROOT/docs/configuration.md" > page
	assay config --markdown | diff -u page -
}

@test "the help describes one key, or all of them" {
	run -0 assay config input_gen_seed executor_cpu_profile.l1d.ways
	[[ $output == *'Mixed with'*'Default: 10'*'associativity'*'Values: 1 to 16'* ]]
	assay config --keys --json | jq -es 'any(.key == "executor_mode" and .default == "P+P")'
	assay config --shipped | grep -E '^profile +cortex-a72 '
	run -2 assay config executor_mod
	[[ $output == *"did you mean 'executor_mode'?"* ]]
}

@test "the printed config loads again, and --set wins over a file" {
	assay config -c store-bypass --set executor_mode=E+R > saved.yaml
	assay config -c saved.yaml 2>&1 | diff saved.yaml -
	[ "$(value executor_mode --set executor_mode=TSC -c saved.yaml)" = '"TSC"' ]
}

@test "!include looks beside the file and then in -I, and the including file wins" {
	mkdir here there
	printf 'program_size: 1\nfile: !include a.yaml\nfile: !include b.yaml\n' > here/top.yaml
	printf 'program_size: 2\ninputs_per_class: 3\nexecutor_warmups: 3\n' > here/a.yaml
	printf 'inputs_per_class: 9\n' > there/a.yaml
	printf 'executor_warmups: 4\n' > there/b.yaml
	[ "$(value '"program_size", .inputs_per_class, .executor_warmups' -c here/top.yaml -I there | xargs)" = '1 3 4' ]
	run -2 assay config -c here/top.yaml
	[[ $output == *'here/top.yaml:3: !include: here/b.yaml: No such file'* ]]
}

@test "an include cycle is named, and so is an error inside an included file" {
	echo 'file: !include b.yaml' > a.yaml
	echo 'file: !include ./a.yaml' > b.yaml
	run -2 assay fuzz -c a.yaml
	[[ $output == *'b.yaml:1: !include: include cycle: a.yaml -> b.yaml -> ./a.yaml' ]]
	printf '\nprogram_size: 0\n' > b.yaml
	run -2 assay fuzz -c a.yaml
	[[ $output == *"b.yaml:2: program_size: '0' is out of range"* ]]
}

@test "includes go 8 deep and no deeper" {
	for i in {0..8}; do echo "file: !include $((i + 1)).yaml" > "$i.yaml"; done
	echo 'program_size: 7' > 9.yaml
	[ "$(value program_size -c 1.yaml)" = 7 ]
	run -2 assay config -c 0.yaml
	[[ $output == *'8.yaml:1: !include: the include depth is past the limit of 8' ]]
}

@test "a profile's path is relative to the config that names it, and its errors have a line" {
	mkdir cores
	printf 'executor: sim\nexecutor_cpu_profile: mine.yaml\n' > cores/campaign.yaml
	printf 'name: mine\nnoise: 0.25\n' > cores/mine.yaml
	[ "$(value executor_cpu_profile.noise -c cores/campaign.yaml)" = 0.25 ]
	printf 'name: mine\nnoise: 2\n' > cores/mine.yaml
	run -2 assay fuzz -c cores/campaign.yaml
	[[ $output == *"cores/mine.yaml:2: noise: '2' is out of range"* ]]
}

@test "a missing config or a folder is named, and notices go to stderr" {
	run -2 assay fuzz -c absent.yaml
	[[ $output == *'absent.yaml: No such file or directory; the shipped names are branch'* ]]
	run -2 assay fuzz -c .
	[[ $output == *'.: Is a directory' ]]
	assay config --json --set color=true 2> notices | jq -e .fuzzer
	grep -x 'note: --set: color makes no difference: .*' notices
}
