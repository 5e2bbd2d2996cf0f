#!/usr/bin/env bats
# The bare-metal image in QEMU, and the agent behind a Linux guest's serial line.

load ../cli/common
load ../cli/remote

MACHINES=([1]=virt [2]='virt,virtualization=on' [3]='virt,secure=on')
CPUS=([1]=cortex-a72 [2]=cortex-a76 [3]='max,pauth-impdef=on')
QEMU=(qemu-system-aarch64 -nodefaults -display none)

image_at() {
	through "${QEMU[@]}" -M "${MACHINES[$1]}" -cpu "${CPUS[$1]}" -semihosting \
		-kernel "$BUILD/baremetal/virt.elf" "${@:2}"
}

agrees_on() {
	run -0 --separate-stderr assay fuzz "${REMOTE[@]}" --set fuzzer=architectural -n "$1" -i 2 \
		--seed 1 --json "${@:2}"
	jq -e ".test_cases == $1 and .simulated" <<< "$output"
}

refuses_to_fuzz() {
	run -3 assay fuzz "${REMOTE[@]}" -n 1 "$@"
	[[ $output == *"cache"* && $output != *agent* ]]
}

checks_level() {
	image_at "$1"
	agrees_on 1000
	image_at "$1" -icount shift=0
	refuses_to_fuzz
	run -3 assay doctor "${REMOTE[@]}"
	[[ $output == *"EL$1"* && $output == *QEMU* ]]
}

@test "at EL1 the image agrees with the model on 1,000 programs, and finds no cache" {
	checks_level 1
}

@test "at EL2 likewise" {
	checks_level 2
}

@test "at EL3 likewise" {
	checks_level 3
}

@test "the image works through a UART" {
	through "${QEMU[@]}" -M virt -cpu cortex-a53 -chardev stdio,id=line,signal=off \
		-serial chardev:line -kernel "$BUILD/baremetal/virt-uart.elf"
	agrees_on 50
}

# The guest's agent starts long after the host's first HELLO, which is lost.
through_serial_line() {
	local kernel=$ROOT/build/guest/6.1
	[ ! -e "$kernel/absent" ] || skip "$(< "$kernel/absent")"
	mkdir files
	ln -s "$ROOT/build/aarch64/assay-agent" "$kernel/assay.ko" files
	echo 'insmod assay.ko; echo Welcome > /dev/ttyS0; assay-agent <> /dev/ttyS0 >&0' > files/run.sh
	through "$ROOT/tools/guest-boot.sh" -s stdio,signal=off -l console "$kernel" files
	REMOTE+=(--set executor_timeout=300)
}

@test "through a guest's serial line the module agrees on 1,000 programs, and finds no cache" {
	through_serial_line
	agrees_on 1000
	refuses_to_fuzz
}
