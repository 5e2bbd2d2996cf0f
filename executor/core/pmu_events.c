// SPDX-License-Identifier: GPL-2.0-or-later
// The names of the architecture's common events.
#include "executor/core/pmu.h"

#define DESCRIBED_EVENTS 64 // in each of the two ranges that PMCEID covers
#define EXTENDED_EVENTS 0x4000

static const struct {
	uint16_t number;
	const char *name;
} events[] = {
	{0x00, "SW_INCR"},
	{0x01, "L1I_CACHE_REFILL"},
	{0x02, "L1I_TLB_REFILL"},
	{0x03, "L1D_CACHE_REFILL"},
	{0x04, "L1D_CACHE"},
	{0x05, "L1D_TLB_REFILL"},
	{0x06, "LD_RETIRED"},
	{0x07, "ST_RETIRED"},
	{0x08, "INST_RETIRED"},
	{0x09, "EXC_TAKEN"},
	{0x0a, "EXC_RETURN"},
	{0x0b, "CID_WRITE_RETIRED"},
	{0x0c, "PC_WRITE_RETIRED"},
	{0x0d, "BR_IMMED_RETIRED"},
	{0x0e, "BR_RETURN_RETIRED"},
	{0x0f, "UNALIGNED_LDST_RETIRED"},
	{0x10, "BR_MIS_PRED"},
	{0x11, "CPU_CYCLES"},
	{0x12, "BR_PRED"},
	{0x13, "MEM_ACCESS"},
	{0x14, "L1I_CACHE"},
	{0x15, "L1D_CACHE_WB"},
	{0x16, "L2D_CACHE"},
	{0x17, "L2D_CACHE_REFILL"},
	{0x18, "L2D_CACHE_WB"},
	{0x19, "BUS_ACCESS"},
	{0x1a, "MEMORY_ERROR"},
	{0x1b, "INST_SPEC"},
	{0x1c, "TTBR_WRITE_RETIRED"},
	{0x1d, "BUS_CYCLES"},
	{0x1e, "CHAIN"},
	{0x1f, "L1D_CACHE_ALLOCATE"},
	{0x20, "L2D_CACHE_ALLOCATE"},
	{0x21, "BR_RETIRED"},
	{0x22, "BR_MIS_PRED_RETIRED"},
	{0x23, "STALL_FRONTEND"},
	{0x24, "STALL_BACKEND"},
	{0x25, "L1D_TLB"},
	{0x26, "L1I_TLB"},
	{0x27, "L2I_CACHE"},
	{0x28, "L2I_CACHE_REFILL"},
	{0x29, "L3D_CACHE_ALLOCATE"},
	{0x2a, "L3D_CACHE_REFILL"},
	{0x2b, "L3D_CACHE"},
	{0x2c, "L3D_CACHE_WB"},
	{0x2d, "L2D_TLB_REFILL"},
	{0x2e, "L2I_TLB_REFILL"},
	{0x2f, "L2D_TLB"},
	{0x30, "L2I_TLB"},
	{0x31, "REMOTE_ACCESS"},
	{0x32, "LL_CACHE"},
	{0x33, "LL_CACHE_MISS"},
	{0x34, "DTLB_WALK"},
	{0x35, "ITLB_WALK"},
	{0x36, "LL_CACHE_RD"},
	{0x37, "LL_CACHE_MISS_RD"},
	{0x38, "REMOTE_ACCESS_RD"},
	{0x39, "L1D_CACHE_LMISS_RD"},
	{0x3a, "OP_RETIRED"},
	{0x3b, "OP_SPEC"},
	{0x3c, "STALL"},
	{0x3d, "STALL_SLOT_BACKEND"},
	{0x3e, "STALL_SLOT_FRONTEND"},
	{0x3f, "STALL_SLOT"},
	{0x4000, "SAMPLE_POP"},
	{0x4001, "SAMPLE_FEED"},
	{0x4002, "SAMPLE_FILTRATE"},
	{0x4003, "SAMPLE_COLLISION"},
	{0x4004, "CNT_CYCLES"},
	{0x4005, "STALL_BACKEND_MEM"},
	{0x4006, "L1I_CACHE_LMISS"},
	{0x4009, "L2D_CACHE_LMISS_RD"},
	{0x400a, "L2I_CACHE_LMISS"},
	{0x400b, "L3D_CACHE_LMISS_RD"},
	{0x4020, "LDST_ALIGN_LAT"},
	{0x4021, "LD_ALIGN_LAT"},
	{0x4022, "ST_ALIGN_LAT"},
	{0x4024, "MEM_ACCESS_CHECKED"},
	{0x4025, "MEM_ACCESS_CHECKED_RD"},
	{0x4026, "MEM_ACCESS_CHECKED_WR"},
};

// What perf calls them.
static const struct {
	uint16_t number;
	const char *name;
} perf_names[] = {
	{PMU_CPU_CYCLES, "CYCLES"},
	{PMU_CPU_CYCLES, "CPU-CYCLES"},
	{PMU_INST_RETIRED, "INSTRUCTIONS"},
	{PMU_L1D_CACHE, "CACHE-REFERENCES"},
	{PMU_L1D_CACHE_REFILL, "CACHE-MISSES"},
	{PMU_BR_MIS_PRED, "BRANCH-MISSES"},
};

static char upper(char c)
{
	return (char)(c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c);
}

static bool same_name(const char *text, const char *name)
{
	while (*name && upper(*text) == *name) {
		text++;
		name++;
	}
	return !*text && !*name;
}

static bool parse_number(const char *text, uint32_t base, uint32_t *event)
{
	static const char digits[] = "0123456789ABCDEF";
	uint32_t value = 0;

	if (!*text)
		return false;
	for (; *text; text++) {
		uint32_t digit = 0;

		while (digit < base && digits[digit] != upper(*text))
			digit++;
		value = value * base + digit;
		if (digit == base || value > 0xffff)
			return false;
	}
	*event = value;
	return true;
}

bool pmu_event_parse(const char *text, uint32_t *event)
{
	for (size_t i = 0; i < COUNT_OF(events); i++)
		if (same_name(text, events[i].name))
			return pmu_event_at((uint32_t)i, event);
	for (size_t i = 0; i < COUNT_OF(perf_names); i++) {
		if (same_name(text, perf_names[i].name)) {
			*event = perf_names[i].number;
			return true;
		}
	}
	if (text[0] == '0' && upper(text[1]) == 'X')
		return parse_number(text + 2, 16, event);
	if (upper(text[0]) == 'R')
		return parse_number(text + 1, 16, event);
	return parse_number(text, 10, event);
}

const char *pmu_event_name(uint32_t event)
{
	for (size_t i = 0; i < COUNT_OF(events); i++)
		if (events[i].number == event)
			return events[i].name;
	return NULL;
}

bool pmu_event_at(uint32_t index, uint32_t *event)
{
	if (index >= COUNT_OF(events))
		return false;
	*event = events[index].number;
	return true;
}

enum pmu_support pmu_event_support(const struct machine *machine, uint32_t event)
{
	uint64_t described =
		event >= EXTENDED_EVENTS ? machine->extended_events : machine->common_events;

	if (machine->common_events == 0 || (event & ~(uint32_t)EXTENDED_EVENTS) >= DESCRIBED_EVENTS)
		return PMU_EVENT_UNVERIFIED;
	return described >> (event % DESCRIBED_EVENTS) & 1 ? PMU_EVENT_PRESENT : PMU_EVENT_ABSENT;
}
