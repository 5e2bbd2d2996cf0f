// SPDX-License-Identifier: GPL-2.0-or-later
#include "executor/user/system.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "executor/core/core.h"

#define VULNERABILITIES "/sys/devices/system/cpu/vulnerabilities/"
#define QEMU_MAX_MIDR 0x000f0510
#define QEMU_TIMER_HZ 62500000

#ifdef __aarch64__
static const bool arm64 = true;

static uint64_t timer_hz(void)
{
	uint64_t hz;

	__asm__("mrs %0, cntfrq_el0" : "=r"(hz));
	return hz;
}
#else
static const bool arm64 = false;

static uint64_t timer_hz(void)
{
	return 0;
}
#endif

bool system_require_arm64(const char *executor, struct error *error)
{
	return arm64 || fail(error, STATUS_CANNOT_MEASURE,
			     "the %s executor needs an AArch64 CPU, and this host is not one: use "
			     "`executor: remote` to reach an Arm machine, or `executor: sim`",
			     executor);
}

bool system_pin(uint32_t cpu, cpu_set_t *before, struct error *error)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (sched_getaffinity(0, sizeof(*before), before) == 0 &&
	    sched_setaffinity(0, sizeof(only), &only) == 0)
		return true;
	return fail(error, STATUS_CANNOT_MEASURE,
		    "core %u is offline, absent or outside this process's cpuset: choose another "
		    "with executor_taskset",
		    cpu);
}

// Files in sysfs state no size, and only their first line or string matters.
static void read_line(const char *path, char line[MACHINE_TEXT_BYTES])
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(line, MACHINE_TEXT_BYTES, file))
		snprintf(line, MACHINE_TEXT_BYTES, "unknown");
	line[strcspn(line, "\n")] = '\0';
	if (file)
		fclose(file);
}

// QEMU's board also stands on real cores, under KVM. The timer then has the real frequency.
static bool is_emulated(const struct machine *machine)
{
	char board[MACHINE_TEXT_BYTES];

	read_line("/sys/firmware/devicetree/base/compatible", board);
	return machine->midr == QEMU_MAX_MIDR ||
	       (strcmp(board, "linux,dummy-virt") == 0 && timer_hz() == QEMU_TIMER_HZ);
}

void system_describe(struct machine *machine)
{
	char bypass[MACHINE_TEXT_BYTES];
	char branches[MACHINE_TEXT_BYTES];
	struct utsname names;

	uname(&names);
	snprintf(machine->system, sizeof(machine->system), "Linux %s", names.release);
	read_line(VULNERABILITIES "spec_store_bypass", bypass);
	read_line(VULNERABILITIES "spectre_v2", branches);
	snprintf(machine->mitigations, sizeof(machine->mitigations),
		 "store bypass: %.58s; Spectre v2: %.40s", bypass, branches);
	if (is_emulated(machine))
		machine->platform = PLATFORM_QEMU;
}

bool system_run_parts(struct backend *backend, const struct measure_setup *setup,
		      const struct batch *batch, uint32_t limit,
		      bool (*run)(struct backend *backend, const struct measure_setup *setup,
				  const struct batch *part, struct error *error),
		      struct error *error)
{
	struct batch part = *batch;

	for (uint32_t left = batch->run_count; left; left -= part.run_count) {
		part.run_count = left < limit ? left : limit;
		if (!run(backend, setup, &part, error))
			return false;

		uint32_t samples = core_sample_count(part.order, part.run_count);

		part.order += part.run_count;
		if (samples) {
			part.samples += samples;
			part.finals = part.finals ? part.finals + samples : NULL;
		}
	}
	return true;
}
