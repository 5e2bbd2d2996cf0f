// SPDX-License-Identifier: GPL-2.0-or-later
// The names and fields of the registers in a struct pmu_report, as Arm's manual has them.
#ifndef ASSAY_EXECUTOR_REGISTERS_H
#define ASSAY_EXECUTOR_REGISTERS_H

#include "executor/core/pmu.h"

struct register_field {
	const char *name;
	uint8_t lsb;
	uint8_t width;
};

struct register_layout {
	const char *name;
	struct register_field fields[10]; // up to the first with no name
};

extern const struct register_layout pmu_register_layouts[PMU_REGISTER_COUNT];

static inline uint64_t register_field_value(const struct register_field *field, uint64_t value)
{
	return value >> field->lsb & ((1ULL << field->width) - 1);
}

// "PMUv3p1", or "none".
const char *pmu_version_name(uint32_t version);

#endif
