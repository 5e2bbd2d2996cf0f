// SPDX-License-Identifier: GPL-2.0-or-later
// Most results of a random program are overwritten before an address or a branch can use them. A
// trace that needs no final state leaves those computations out.
#include "model/state.h"

#define ALL_REGISTERS (~0ULL)

// The registers that matter after an op, on any path that a clause may take. One backward pass
// knows nothing of where a back edge, an indirect branch or a fault leads.
static uint64_t live_after(const struct model *model, uint32_t word)
{
	const struct op *op = &model->ops[word];
	const uint64_t next = op[1].live;

	switch (op->action) {
	case ACTION_CONDITIONAL:
	case ACTION_JUMP:
		return op->target > word ? next | model->ops[op->target].live : ALL_REGISTERS;
	case ACTION_INDIRECT:
		return ALL_REGISTERS;
	default:
		return next;
	}
}

static uint64_t live_before(const struct model *model, uint32_t word)
{
	const struct op *op = &model->ops[word];
	const uint64_t after = live_after(model, word);

	if ((op->action == ACTION_ACCESS || op->action == ACTION_TRAP) &&
	    model->fault_handler != PROGRAM_NONE)
		return ALL_REGISTERS;
	return (after & ~op->insn.writes) | op->insn.reads;
}

// CLREX writes no register, but the exclusive monitor.
static bool is_dead(const struct op *op)
{
	return op->action == ACTION_COMPUTE && op->insn.writes && !(op->insn.writes & op[1].live);
}

void stretches_find(struct model *model)
{
	struct op *const ops = model->ops;
	uint16_t last_live = 0;

	ops[model->count].stretch_end = ops[model->count].next_live = (uint16_t)model->count;
	for (uint16_t word = (uint16_t)model->count; word-- > 0;) {
		struct op *op = &ops[word];
		const bool dead = is_dead(op);

		op->live = dead ? op[1].live : live_before(model, word);
		op->next_live = dead ? op[1].next_live : word;
		op->stretch_end = op->action == ACTION_COMPUTE ? op[1].stretch_end : word;
	}
	for (uint32_t word = 0; word <= model->count; word++) {
		ops[word].last_live = last_live;
		last_live = ops[word].next_live == word ? (uint16_t)(word + 1) : last_live;
	}
}
