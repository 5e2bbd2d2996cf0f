// SPDX-License-Identifier: GPL-2.0-or-later
#include "executor/core/arm64/native.h"

#include "isa/isa.h"

#define A64_MRS_X0 0xd5200000U
#define A64_MSR_X0 0xd5000000U
#define SSBS_WRITE 1

// In entry.S.
extern const uint32_t native_vectors[], native_exchange_ssbs[];
extern const uint32_t native_accesses[], native_accesses_end[];
bool native_call(uint64_t address, uint64_t *value);
bool native_call_with_fp(uint64_t address, uint64_t *value);

static inline void fence(void)
{
	__asm__ volatile("dsb sy; isb" ::: "memory");
}

static inline uint64_t swap_vectors(uint32_t level, uint64_t vectors)
{
	uint64_t old;

	if (level == 1)
		__asm__ volatile("mrs %0, vbar_el1; msr vbar_el1, %1" : "=&r"(old) : "r"(vectors));
	else if (level == 2)
		__asm__ volatile("mrs %0, vbar_el2; msr vbar_el2, %1" : "=&r"(old) : "r"(vectors));
	else
		__asm__ volatile("mrs %0, vbar_el3; msr vbar_el3, %1" : "=&r"(old) : "r"(vectors));
	__asm__ volatile("isb" ::: "memory");
	return old;
}

// The ISB after the call also makes a register write take effect.
static bool call(const struct host *host, uint64_t address, uint64_t *value, bool fp)
{
	uint32_t level = host->machine.exception_level;
	uint64_t daif = 0, vectors = 0;
	bool returned;

	if (level > 0) {
		__asm__ volatile("mrs %0, daif; msr daifset, #15" : "=r"(daif)::"memory");
		vectors = swap_vectors(level, (uintptr_t)native_vectors);
	}
	returned = fp ? native_call_with_fp(address, value) : native_call(address, value);
	if (level > 0) {
		swap_vectors(level, vectors);
		__asm__ volatile("msr daif, %0" ::"r"(daif) : "memory");
	}
	return returned;
}

static bool access(const struct host *host, uint32_t word, uint64_t *value)
{
	for (const uint32_t *stub = native_accesses; stub < native_accesses_end; stub += 2)
		if (*stub == word)
			return call(host, (uintptr_t)stub, value, false);
	return false;
}

bool native_enter(struct host *host, uint64_t address)
{
	uint64_t unused = 0;

	return call(host, address, &unused, host->machine.features & ISA_FEAT_FP);
}

bool native_read(struct host *host, uint32_t reg, uint64_t *value)
{
	*value = 0;
	if (reg == SYSREG_SSBS && host->machine.exception_level > 0)
		return call(host, (uintptr_t)native_exchange_ssbs, value, false);
	return access(host, A64_MRS_X0 | reg << 5, value);
}

// A change of SSBS binds only the loads after a speculation barrier.
bool native_write(struct host *host, uint32_t reg, uint64_t value)
{
	bool written;

	if (reg == SYSREG_SSBS && host->machine.exception_level > 0) {
		value |= SSBS_WRITE;
		written = call(host, (uintptr_t)native_exchange_ssbs, &value, false);
	} else {
		written = access(host, A64_MSR_X0 | reg << 5, &value);
	}
	fence();
	return written;
}

// The data cache is cleaned by the address that wrote the code. The instruction cache may be
// indexed by virtual address, so it is invalidated by the address that will run it.
void native_sync_code(struct host *host, uint32_t bytes)
{
	uintptr_t written = (uintptr_t)host->code.bytes;
	uint32_t data_line, code_line;
	uint64_t ctr;

	__asm__ volatile("mrs %0, ctr_el0" : "=r"(ctr));
	data_line = 4U << (ctr >> 16 & 15);
	code_line = 4U << (ctr & 15);
	for (uint32_t offset = 0; offset < bytes + data_line - 1 && offset < CORE_CODE_BYTES;
	     offset += data_line)
		__asm__ volatile("dc cvau, %0" ::"r"(written + offset) : "memory");
	__asm__ volatile("dsb ish" ::: "memory");
	for (uint32_t offset = 0; offset < bytes + code_line - 1 && offset < CORE_CODE_BYTES;
	     offset += code_line)
		__asm__ volatile("ic ivau, %0" ::"r"(host->code.address + offset) : "memory");
	__asm__ volatile("dsb ish; isb" ::: "memory");
}

bool native_catches(const struct host *host, uint64_t pc)
{
	return pc - host->code.address < CORE_CODE_BYTES ||
	       (pc >= (uintptr_t)native_accesses && pc < (uintptr_t)native_accesses_end);
}

uint32_t native_exception_level(void)
{
	uint64_t level;

	__asm__ volatile("mrs %0, currentel" : "=r"(level));
	return (uint32_t)(level >> 2) & 3;
}
