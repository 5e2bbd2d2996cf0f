// SPDX-License-Identifier: GPL-2.0-or-later
// What passes between the unit tests and the oracle program.
#ifndef ASSAY_TESTS_ISA_ORACLE_H
#define ASSAY_TESTS_ISA_ORACLE_H

#include <stdint.h>

// Nothing else is mapped within a branch's reach of the code.
#define ORACLE_CODE 0x40000000UL
#define ORACLE_DATA 0x60000000UL
#define ORACLE_DATA_BYTES 192
#define ORACLE_BATCH 256

struct oracle_case {
	uint32_t words[2]; // at ORACLE_CODE, and run in order
	uint64_t x[31];
	uint64_t v[32][2];
	uint64_t pc; // where it stopped
	uint32_t nzcv;
	uint32_t fpsr;
	uint64_t undefined; // whether it stopped with SIGILL
	uint8_t data[ORACLE_DATA_BYTES];
};

#endif
