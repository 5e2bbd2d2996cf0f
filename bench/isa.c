// SPDX-License-Identifier: GPL-2.0-or-later
// Prints the CPU time that decoding and stepping take, per instruction of each category.
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "isa/isa.h"
#include "support/rng.h"

#define WORDS 64 // the size of a typical test case
#define ROUNDS 1000
#define TRIALS 20 // the best counts: a busy neighbour core slows the others

static double cpu_nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static struct insn draw(struct rng *rng, uint32_t category)
{
	for (;;) {
		const uint32_t index = rng_below(rng, isa_form_count);
		const struct isa_form *form = &isa_forms[index];
		const uint32_t word = form->bits | ((uint32_t)rng_next(rng) & ~form->mask);
		struct insn insn;

		if (form->category == category && isa_decode_as(index, word, &insn))
			return insn;
	}
}

static double time_decoding(const struct insn *insns, bool form_known)
{
	const double start = cpu_nanoseconds();
	struct insn decoded;

	for (uint32_t i = 0; i < ROUNDS * WORDS; i++) {
		const struct insn *insn = &insns[i % WORDS];

		if (form_known)
			isa_decode_as(insn->form, insn->word, &decoded);
		else
			isa_decode(insn->word, &decoded);
	}
	return (cpu_nanoseconds() - start) / (ROUNDS * WORDS);
}

static double time_stepping(const struct insn *insns, struct rng *rng)
{
	uint8_t memory[2 * ISA_MAX_ACCESS] = {0};
	struct cpu cpu = {0};

	for (uint32_t n = 0; n < ISA_ZERO; n++)
		cpu.x[n] = cpu.v[n][0] = cpu.v[n][1] = rng_next(rng);
	const double start = cpu_nanoseconds();

	for (uint32_t i = 0; i < ROUNDS * WORDS; i++) {
		const struct insn *insn = &insns[i % WORDS];
		const uint64_t address = insn->access ? isa_address(insn, &cpu) : 0;

		isa_step(insn, &cpu, memory + address % ISA_MAX_ACCESS);
	}
	return (cpu_nanoseconds() - start) / (ROUNDS * WORDS);
}

static void report(uint32_t category, const struct insn *insns, struct rng *rng)
{
	double decode = INFINITY, decode_as = INFINITY, step = INFINITY;

	for (uint32_t trial = 0; trial < TRIALS; trial++) {
		decode = fmin(decode, time_decoding(insns, false));
		decode_as = fmin(decode_as, time_decoding(insns, true));
		step = fmin(step, time_stepping(insns, rng));
	}
	printf("%-24s %8.1f %10.1f %8.1f\n", isa_category_names[category], decode, decode_as, step);
}

int main(void)
{
	struct insn insns[WORDS];
	struct rng rng = {1};

	printf("%-24s %8s %10s %8s\n", "CPU ns per instruction", "decode", "decode_as", "step");
	for (uint32_t category = 0; category < ISA_CATEGORY_COUNT; category++) {
		for (uint32_t i = 0; i < WORDS; i++)
			insns[i] = draw(&rng, category);
		report(category, insns, &rng);
	}
	return 0;
}
