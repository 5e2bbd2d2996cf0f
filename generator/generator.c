// SPDX-License-Identifier: GPL-2.0-or-later
#include "generator/generator.h"

#include <inttypes.h>
#include <stdlib.h>

#include "generator/builder.h"

struct generator {
	struct generator_options options;
	struct pools pools;
	struct builder builder;
	bool has_template;
	struct program_template template;
	struct program fillings; // of the template's holes, one after the other
};

static struct quota quota_of(uint32_t instructions, uint32_t accesses)
{
	return (struct quota){instructions, accesses < instructions ? accesses : instructions};
}

static uint64_t most_words(const struct generator *generator, uint32_t instructions,
			   uint32_t accesses)
{
	const bool only_accesses = !pools_have(&generator->pools, POOL_COMPUTE);
	const struct quota quota = quota_of(instructions, only_accesses ? instructions : accesses);

	return instructions + (uint64_t)ACCESS_EXTRA_WORDS * quota.accesses;
}

static bool check_length(const struct generator *generator, struct error *error)
{
	const struct generator_options *options = &generator->options;
	const struct program_template *template = &generator->template;
	uint64_t words = options->faults ? ACCESS_EXTRA_WORDS : 0;

	if (generator->has_template)
		words += template->skeleton.count;
	else
		words += most_words(generator, options->program_size, options->memory_accesses) +
			 (uint64_t)options->max_blocks *
				 blocks_extra_words(options, &generator->pools);
	for (uint32_t i = 0; i < template->hole_count; i++)
		words += most_words(generator, template->holes[i].instructions,
				    template->holes[i].memory_accesses);
	return words <= PROGRAM_MAX_WORDS ||
	       fail(error, STATUS_BAD_INPUT,
		    "with its masks and branches a program could have %" PRIu64
		    " instructions, and the limit is %d; lower %s",
		    words, PROGRAM_MAX_WORDS,
		    generator->has_template
			    ? "the counts of the template's random_instructions"
			    : "program_size, avg_mem_accesses or max_bb_per_function");
}

static bool prepare(struct generator *generator, uint32_t features, struct error *error)
{
	const struct generator_options *options = &generator->options;
	const uint64_t ours = ISA_X(REG_ADDRESS_A) | ISA_X(REG_ADDRESS_B) |
			      (options->loop_probability > 0 ? ISA_X(REG_COUNTER) : 0);
	struct pools *pools = &generator->pools;

	if (!options->min_blocks || options->min_blocks > options->max_blocks ||
	    options->min_successors > options->max_successors)
		return fail(error, STATUS_BAD_INPUT,
			    "a program needs a block, and no minimum may be above its maximum");
	pools->registers = options->registers & ~ours & ((ISA_X(REG_GENERAL) - 1) | ~0ULL << 32);
	if (!(pools->registers & GENERAL_REGISTERS))
		return fail(error, STATUS_BAD_INPUT,
			    "no general register is left for data; take one of x0-x5 off "
			    "register_blocklist");
	pools_fill(pools, options, features);
	if (!pools_have(pools, POOL_COMPUTE) && !pools_have(pools, POOL_LOAD) &&
	    !pools_have(pools, POOL_STORE))
		return fail(error, STATUS_BAD_INPUT,
			    "no instruction is left to fill a block with on this CPU; add to "
			    "instruction_categories, or shorten instruction_blocklist");
	return check_length(generator, error);
}

struct generator *generator_create(const struct generator_options *options, uint32_t features,
				   const struct program_template *template, struct error *error)
{
	struct generator *generator = calloc(1, sizeof(*generator));

	if (!generator) {
		(void)fail_memory(error);
		return NULL;
	}
	generator->options = *options;
	generator->builder.options = &generator->options;
	generator->builder.pools = &generator->pools;
	generator->has_template = template;
	if (template)
		generator->template = *template;
	if (prepare(generator, features, error))
		return generator;
	free(generator);
	return NULL;
}

void generator_destroy(struct generator *generator)
{
	free(generator);
}

// Writes the holes' code in program order, and notes where each one's begins.
static void write_fillings(struct generator *generator, uint32_t starts[TEMPLATE_MAX_HOLES + 1])
{
	const struct program_template *template = &generator->template;
	struct builder *builder = &generator->builder;
	uint32_t instructions = 0;

	for (uint32_t i = 0; i < template->hole_count; i++)
		instructions += template->holes[i].instructions;
	builder->program = &generator->fillings;
	program_clear(builder->program);
	body_start(builder, instructions);
	starts[0] = 0;
	for (uint32_t i = 0; i < template->hole_count; i++) {
		const struct hole *hole = &template->holes[i];

		if (i)
			body_enter(builder);
		body_put(builder, quota_of(hole->instructions, hole->memory_accesses));
		starts[i + 1] = builder->program->count;
	}
}

static bool fill_template(struct generator *generator, struct program *program, struct error *error)
{
	const struct program_template *template = &generator->template;
	uint32_t starts[TEMPLATE_MAX_HOLES + 1];

	write_fillings(generator, starts);
	memcpy(program, &template->skeleton, program_bytes(&template->skeleton));
	for (uint32_t i = template->hole_count; i-- > 0;) {
		if (!program_replace(program, template->holes[i].word, 1,
				     generator->fillings.words + starts[i],
				     starts[i + 1] - starts[i], PROGRAM_ENTER))
			return fail(error, STATUS_BAD_INPUT,
				    "random_instructions number %" PRIu32
				    " of the template lies inside "
				    "a macro or the fuel sequence; move it",
				    i + 1);
	}
	return true;
}

bool generator_program(struct generator *generator, uint64_t seed, uint64_t index,
		       struct program *program, struct error *error)
{
	const struct generator_options *options = &generator->options;
	struct builder *builder = &generator->builder;

	builder->rng.state = rng_derive(seed, index);
	if (generator->has_template)
		return fill_template(generator, program, error);
	builder->program = program;
	program_clear(program);
	body_start(builder, options->program_size);
	blocks_put(builder, quota_of(options->program_size, options->memory_accesses));
	return true;
}
