// SPDX-License-Identifier: GPL-2.0-or-later
// The host operations of a real AArch64 core, at any exception level. Set
// host->machine.exception_level before the first call.
//
// Above EL0 each of them masks DAIF, installs its own exception vectors, and puts both back, so the
// host needs no fault handling. At EL0 the host's signal handler does what core.h describes, if
// native_catches() is true of the faulting instruction.
#ifndef ASSAY_EXECUTOR_CORE_ARM64_NATIVE_H
#define ASSAY_EXECUTOR_CORE_ARM64_NATIVE_H

#include "executor/core/core.h"

// It keeps the callee-saved registers, FPCR and FPSR. The FP registers must be usable.
bool native_enter(struct host *host, uint64_t address);
bool native_read(struct host *host, uint32_t reg, uint64_t *value);
bool native_write(struct host *host, uint32_t reg, uint64_t value);

// Cleans and invalidates by address, for the calling core and the inner shareable domain.
void native_sync_code(struct host *host, uint32_t bytes);

bool native_catches(const struct host *host, uint64_t pc);

// Reads CurrentEL, which EL0 cannot.
uint32_t native_exception_level(void);

#endif
