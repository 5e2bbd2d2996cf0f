// SPDX-License-Identifier: GPL-2.0-or-later
// One input of a test case, laid out as in its file.
#ifndef ASSAY_ISA_INPUT_H
#define ASSAY_ISA_INPUT_H

#include "isa/sandbox.h"

#define INPUT_BYTES 12288
#define INPUT_LIVE_BYTES (SANDBOX_DATA + SANDBOX_REGISTER_BYTES) // the rest is never read
#define INPUT_GRAINS (INPUT_LIVE_BYTES / 8)
#define INPUT_X_GRAIN (SANDBOX_REGISTERS / 8)
#define INPUT_NZCV_GRAIN (INPUT_X_GRAIN + REG_INPUTS)
#define INPUT_V_GRAIN (INPUT_X_GRAIN + 8)
#define INPUT_MAX_COUNT 20000 // in one test case, partners included

// The live part of an input file. Memory holds no padding: the file code adds and drops it.
struct input {
	union {
		struct {
			uint8_t data[SANDBOX_DATA];
			uint64_t x[REG_INPUTS];
			uint64_t nzcv; // in the low four bits
			uint64_t unused;
			uint64_t v[8][4]; // a register is the first half of its slot
		};
		uint64_t grains[INPUT_GRAINS];
	};
};

// All that input_fill() needs. It travels in place of an input's bytes.
struct input_seed {
	uint64_t seed;
	uint32_t entropy_bits; // data_generator_entropy_bits
	uint32_t special;      // the chance of an edge value in a register, in 65536ths
};

// The 8-byte grains of an input that a trace depends on.
struct taint {
	uint64_t bits[(INPUT_GRAINS + 63) / 64];
};

static inline bool taint_has(const struct taint *taint, uint32_t grain)
{
	return (taint->bits[grain / 64] >> (grain % 64)) & 1;
}

static inline void taint_add(struct taint *taint, uint32_t grain)
{
	taint->bits[grain / 64] |= 1ULL << (grain % 64);
}

// A grain as a program reads it from the sandbox.
static inline uint64_t input_staged_grain(const struct input *input, uint32_t grain)
{
	return grain == INPUT_NZCV_GRAIN ? input->nzcv << 28 : input->grains[grain];
}

// The same seed gives the same bytes on every host and in every release. As in Revizor, both
// halves of a grain hold the same number of `entropy_bits` bits, and each of x0-x5 is 0 with the
// chance `special`, and all ones with the same chance.
void input_fill(struct input *input, const struct input_seed *seed);

// Writes the whole sandbox, from x20 - SANDBOX_PAD, as a program finds it at entry.
void input_stage(const struct input *input, uint8_t sandbox[SANDBOX_BYTES]);

#endif
