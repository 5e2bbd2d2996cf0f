#!/usr/bin/env bats
# The model and the generator, against what other tools make of the same programs.

load common

# Generates a few long programs, and leaves their instructions in `mnemonics` as objdump names them.
# The assembler takes only what the architecture `$1` has.
disassemble_generated() {
	assay generate -n 4 -i 0 --seed 1 -w out --set executor=sim --set program_size=1500 \
		--set avg_mem_accesses=500 "${@:2}"
	for program in out/tc*/program.asm; do
		grep -v '^\.arch' "$program" | aarch64-linux-gnu-as -march="$1" -o "$program.o" || return
	done
	aarch64-linux-gnu-objdump -D -j .data.main --no-show-raw-insn out/tc*/program.asm.o |
		awk -F '\t' 'NF > 1 { print $2 }' | sort -u > mnemonics
}

@test "trace gives the accesses and registers of Revizor's sequential model" {
	need_shared revizor/traces
	local traces=$SHARED/revizor/traces
	for program in "$traces"/program_*.asm; do
		assay trace --json --base 0x1001000 -t "$program" -i "$traces"/input_*.bin
	done > ours
	[ -s ours ]
	diff <(jq -cS '{memory, registers}' ours) <(jq -cS '{memory, registers}' "$traces/expected.jsonl")
}

@test "only in JSON does a load across a 1 KiB boundary have Revizor's two pieces" {
	head -c 12288 /dev/zero > zero.bin
	printf '%s\n' 'add x6, x20, #0x7fe' 'ldr w0, [x6]' 'ldrh w0, [x6]' 'str x0, [x6]' \
		.test_case_exit: > split.asm
	[ "$(assay trace --json -t split.asm -i zero.bin | jq -c .memory)" = '[2046,2044,2048,2046,2046]' ]
	assay trace -t split.asm -i zero.bin | grep -q 'memory: *0x7fe 0x7fe 0x7fe$'
}

@test "the default programs hold more than 200 mnemonics" {
	disassemble_generated armv8.2-a+crypto+rcpc
	(($(wc -l < mnemonics) > 200))
	grep -q '^ldadd' mnemonics
}

@test "an Armv8.0 core gets nothing newer, and no extension that it lacks" {
	disassemble_generated armv8-a --set "executor_cpu_profile=$(profile v8 '' 'features: [fp]')"
	grep -q '^ldax' mnemonics
	grep -q '^fdiv' mnemonics
}
