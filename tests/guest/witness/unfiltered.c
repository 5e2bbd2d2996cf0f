// SPDX-License-Identifier: GPL-2.0-or-later
// The PMU layer without the EL2 filter bit, for a module that the tests must find fault with.
#include "executor/core/sysreg.h"

#undef PMU_FILTER_EL2
#define PMU_FILTER_EL2 0U

#include "executor/core/pmu.c" // NOLINT(bugprone-suspicious-include)
