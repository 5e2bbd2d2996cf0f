#!/usr/bin/env bats
# The commands that measure nothing: `trace`, `generate` and `analyse`.
# shellcheck disable=SC2016 # jq's variables

load common
load runner

@test "trace prints a line for each input, with speculative accesses in order" {
	head -c 12288 /dev/zero > zero.bin
	program 'ldr x1, [x20, #8]' 'cbz x1, .out' 'ldur x2, [x20, #-64]' '.out:' 'add x0, x20, #1' > p.asm
	run -0 assay trace -t p.asm -i zero.bin zero.bin --json --base 0x5000
	holds -s 'length == 2 and .[0].hash == .[1].hash and .[0].memory == [8] and .[0].registers.x0 == "0x5001"'
	run -0 assay trace -t p.asm -i zero.bin --json --set contract_execution_clause=cond
	holds '.memory == [8, -64]'
}

@test "trace names a truncated input, and the line that leaves the sandbox" {
	head -c 100 /dev/zero > short.bin
	run -2 assay trace -t "$BRANCH" -i short.bin
	[[ $output == *"short.bin: truncated"* ]]
	program nop 'ldr x1, [x20, #0x3000]' > far.asm
	run -2 assay trace -t far.asm -i "$FINDING/input_0000.bin"
	[[ $output == *far.asm:2*sandbox*'ldr x1, [x20, #0x3000]'* ]]
}

@test "generate writes the programs and inputs that fuzz runs" {
	local flags=(-c branch --set executor=sim -i 10)
	run -1 --separate-stderr assay fuzz "${flags[@]}" --seed 3 --json
	local index
	index=$(jq '.test_cases - 1' <<< "$output")
	assay generate "${flags[@]}" -r 3 -n $((index + 1)) -w out
	cmp "out/tc$index/program.asm" findings/*/program.asm
	cmp "out/tc$index/input9.bin" findings/*/input_0009.bin
}

@test "generate replaces nothing without --permit-overwrite" {
	assay generate --set executor=sim -n 2 -i 3 --seed 1 -w out
	contents out > before
	run -2 assay generate --set executor=sim -n 2 -i 1 --seed 2 -w out
	contents out | cmp before
	assay generate --set executor=sim -n 2 -i 1 --seed 2 -w out --permit-overwrite
	[ "$(echo out/tc1/*)" = 'out/tc1/input0.bin out/tc1/program.asm' ]
}

@test "analyse finds equal contract traces with different hardware traces" {
	printf '\xef\xbb\xbf7\r\n-36893488147419103232\r\n007\r\n-36893488147419103232\r\n\r\n' > c
	printf '1\n2\n1\n2' > same
	printf '1\n2\n1\n3\n' > different
	run -0 assay analyse --ctraces c --htraces same
	run -1 assay analyse --ctraces c --htraces different --json
	holds '.classes == 2 and .violations == 1 and .pairs[0].inputs == [1, 3]'
}

@test "analyse refuses files that it cannot pair, and those that test nothing" {
	printf '1\n2\n' > two && printf '1\n' > one && printf '1\n0x2\n' > hex
	run -2 assay analyse --ctraces two --htraces one
	[[ $output == *"two has 2 lines and one has 1"* ]]
	run -2 assay analyse --ctraces two --htraces hex
	[[ $output == *"hex:2: expected one decimal integer"* ]]
	run -2 assay analyse --ctraces two --htraces two
	[[ $output == *"nothing was tested"* ]]
}
