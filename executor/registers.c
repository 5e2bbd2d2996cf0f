// SPDX-License-Identifier: GPL-2.0-or-later
#include "executor/registers.h"

// clang-format off
#define COUNTER_BITS {"C", 31, 1}, {"P", 0, 31}
#define EVENT_BITS {"IDhi", 32, 32}, {"ID", 0, 32}
#define FILTER_BITS \
	{"P", 31, 1}, {"U", 30, 1}, {"NSK", 29, 1}, {"NSU", 28, 1}, {"NSH", 27, 1}, {"M", 26, 1}

const struct register_layout pmu_register_layouts[PMU_REGISTER_COUNT] = {
	[PMU_REG_DFR0] = {"ID_AA64DFR0_EL1", {{"PMUVer", 8, 4}}},
	[PMU_REG_PMCR] = {"PMCR_EL0", {{"IMP", 24, 8}, {"N", 11, 5}, {"LP", 7, 1}, {"LC", 6, 1},
				       {"DP", 5, 1}, {"X", 4, 1}, {"D", 3, 1}, {"E", 0, 1}}},
	[PMU_REG_PMCNTENSET] = {"PMCNTENSET_EL0", {COUNTER_BITS}},
	[PMU_REG_PMINTENSET] = {"PMINTENSET_EL1", {COUNTER_BITS}},
	[PMU_REG_PMOVSSET] = {"PMOVSSET_EL0", {COUNTER_BITS}},
	[PMU_REG_PMUSERENR] = {"PMUSERENR_EL0", {{"ER", 3, 1}, {"CR", 2, 1}, {"SW", 1, 1},
						 {"EN", 0, 1}}},
	[PMU_REG_PMCEID0] = {"PMCEID0_EL0", {EVENT_BITS}},
	[PMU_REG_PMCEID1] = {"PMCEID1_EL0", {EVENT_BITS}},
	[PMU_REG_PMCCFILTR] = {"PMCCFILTR_EL0", {FILTER_BITS}},
	[PMU_REG_PMEVTYPER] = {"PMEVTYPERn_EL0", {FILTER_BITS, {"evtCount", 0, 16}}},
	[PMU_REG_MDCR_EL2] = {"MDCR_EL2", {{"HCCD", 23, 1}, {"HPMD", 17, 1}, {"HPME", 7, 1},
					   {"TPM", 6, 1}, {"TPMCR", 5, 1}, {"HPMN", 0, 5}}},
	[PMU_REG_MDCR_EL3] = {"MDCR_EL3", {{"SCCD", 23, 1}, {"SPME", 17, 1}, {"TPM", 6, 1}}},
	[PMU_REG_CNTFRQ] = {"CNTFRQ_EL0", {{"ClockFreq", 0, 32}}},
};
// clang-format on

const char *pmu_version_name(uint32_t version)
{
	static const char *const names[] = {
		[0] = "none",	 [1] = "PMUv3",	  [4] = "PMUv3p1", [5] = "PMUv3p4",
		[6] = "PMUv3p5", [7] = "PMUv3p7", [8] = "PMUv3p8", [9] = "PMUv3p9",
	};

	return version < COUNT_OF(names) && names[version] ? names[version] : "a later PMUv3";
}
