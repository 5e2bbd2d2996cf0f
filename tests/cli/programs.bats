#!/usr/bin/env bats
# Bad programs and inputs, and what a stranger's folder may not do.
load common

SIM=(--set executor=sim --set executor_mode=F+R)

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	head -c 12288 /dev/zero > zero.bin
}

# program FILE LINE...
program() { printf '%s\n' "${@:2}" .test_case_exit: > "$1"; }

# A folder as Revizor writes one, and a file that it must not reach.
stranger() {
	mkdir folder
	program folder/program.asm nop
	echo 'inputs_per_class: 1' > folder/reproduce.yaml
	cp zero.bin folder/input_0000.bin
	cp zero.bin folder/input_0001.bin
	echo 'private_words: 1' > private.yaml
}

refused() {
	run -2 assay reproduce folder "${SIM[@]}"
	[[ $output == *"$1"* && $output != *private_words* ]]
}

@test "an access outside the sandbox and an endless loop are refused with their lines" {
	program outside.asm nop 'ldr x0, [x20, #0x3000]'
	program loop.asm nop '.again: b .again'
	for command in 'trace -i zero.bin' 'reproduce -i zero.bin zero.bin' 'fuzz -n 1 -i 2'; do
		read -ra words <<< "$command"
		run -2 assay "${words[@]}" "${SIM[@]}" -t outside.asm
		[[ $output == *'outside.asm:2: '*sandbox*'ldr x0, [x20, #0x3000]' ]]
		run -2 assay "${words[@]}" "${SIM[@]}" -t loop.asm
		[[ $output == *'loop.asm:2: '*'.again: b .again' ]]
	done
}

@test "a missing or truncated program or input is named" {
	program good.asm nop
	head -c 100 zero.bin > short.bin
	printf '\x1f\x20\x03' > program.bin
	run -2 assay trace -t absent.asm -i zero.bin
	[[ $output == *'absent.asm: No such file or directory'* ]]
	run -2 assay trace -t program.bin -i zero.bin
	[[ $output == *'program.bin: truncated'* ]]
	run -2 assay trace -t good.asm -i short.bin
	[[ $output == *short.bin*100*12288* ]]
}

@test "bare words run as their assembly does, and assembly needs no PATH" {
	program add.asm 'add x1, x1, #4'
	printf '\x21\x10\x00\x91' > add.bin
	env PATH= LC_ALL=tr_TR "${ASSAY[@]}" trace -t add.asm -i zero.bin > from-text
	assay trace -t add.bin -i zero.bin | diff from-text -
	grep 'x1=0x4 ' from-text
}

@test "a stranger's config cannot include or name another file" {
	stranger
	echo 'file: !include ../private.yaml' > folder/reproduce.yaml
	refused 'reproduce.yaml:1: a finding may not !include'
	echo 'executor_cpu_profile: ../private.yaml' > folder/reproduce.yaml
	refused 'may not name a file'
}

@test "a stranger's program cannot make the assembler read a file" {
	stranger
	for directive in include incbin; do
		program folder/program.asm ".$directive \"$PWD/private.yaml\""
		refused "program.asm:1: the directive .$directive is not allowed"
	done
}

@test "a stranger's files cannot be symbolic links or pipes" {
	stranger
	for name in input_0001.bin program.asm reproduce.yaml; do
		ln -sf ../private.yaml "folder/$name"
		refused "$name: is a symbolic link"
	done
	rm folder/reproduce.yaml
	mkfifo folder/reproduce.yaml
	refused 'not a regular file'
}

@test "a stranger's command is not run, even for a user who asks for the remote executor" {
	stranger
	printf 'executor: remote\nexecutor_command: [touch, %s/ran]\n' "$PWD" > folder/reproduce.yaml
	run assay reproduce folder "${SIM[@]}"
	[[ $output == *'executor_command is ignored: a finding does not choose it'* ]]
	run -2 assay reproduce folder --set executor=remote
	[[ $output == *'remote needs executor_command'* ]]
	[ ! -e ran ]
}

@test "the fuzz targets pass their seeds, and every input that once crashed them" {
	[[ $BUILD != */aarch64 ]] || skip 'the fuzz targets are built only for the host'
	for corpus in "$ROOT"/tests/fuzz/corpus/*; do
		"$BUILD/tests/fuzz/fuzz_${corpus##*/}" "$corpus"/*
	done
}
