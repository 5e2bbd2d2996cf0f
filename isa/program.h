// SPDX-License-Identifier: GPL-2.0-or-later
// A victim program: A64 words that start at word 0 and end by reaching word `count`.
#ifndef ASSAY_ISA_PROGRAM_H
#define ASSAY_ISA_PROGRAM_H

#include "isa/types.h"

#define PROGRAM_MAX_WORDS 8000 // a TBNZ reaches the exit from anywhere
#define PROGRAM_NONE 0xffffffffU
#define PROGRAM_MACRO_WORDS 3

// Faults that a program may raise on purpose (faults_allowlist). Any other is an error.
enum fault {
	FAULT_UNDEFINED = 1 << 0,
	FAULT_BREAKPOINT = 1 << 1,
	FAULT_ALIGNMENT = 1 << 2,
	FAULT_TRANSLATION = 1 << 3,
	FAULT_PERMISSION = 1 << 4,
	FAULT_ACCESS_FLAG = 1 << 5,
};

// A measurement macro is the first of three NOPs, which the splicer turns into a full barrier and a
// jump to the harness. Without a start macro measuring begins at entry; if no end macro is reached
// it stops at the exit. After a fault the program goes on at `fault_handler`; without one, or at a
// second fault, it exits.
//
// The declared targets of BR, BLR and RET are the targets of the program's ADRs and the word after
// each call.
struct program {
	uint32_t count;
	uint32_t measure_start; // each of these three is a word index or PROGRAM_NONE
	uint32_t measure_end;
	uint32_t fault_handler;
	uint32_t words[PROGRAM_MAX_WORDS];
};

static inline void program_clear(struct program *program)
{
	program->count = 0;
	program->measure_start = PROGRAM_NONE;
	program->measure_end = PROGRAM_NONE;
	program->fault_handler = PROGRAM_NONE;
}

// The bytes in use, for copying and comparing.
static inline size_t program_bytes(const struct program *program)
{
	return offsetof(struct program, words) + program->count * sizeof(program->words[0]);
}

#endif
