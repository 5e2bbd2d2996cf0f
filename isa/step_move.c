// SPDX-License-Identifier: GPL-2.0-or-later
// Operations that move lanes without computing: permutations, table lookups and copies.
#include "isa/step.h"

// Where lane `i` of the result comes from, counting the lanes of vn and then those of vm.
static uint32_t source_lane(const struct insn *insn, uint32_t i)
{
	const uint32_t lanes = lane_count(insn), part = insn->variant;

	switch (insn->op) {
	case OP_UZP:
		return 2 * i + part;
	case OP_TRN:
		return (i & 1) * lanes + (i & ~1U) + part;
	case OP_ZIP:
		return (i & 1) * lanes + i / 2 + part * lanes / 2;
	case OP_REV_LANES:
		return i ^ (((uint32_t)insn->variant >> insn->scale) - 1);
	default:
		return i + insn->aux;
	}
}

static void permute(const struct insn *insn, struct cpu *cpu)
{
	const uint32_t lanes = lane_count(insn);
	uint64_t result[2] = {0, 0};

	for (uint32_t i = 0; i < lanes; i++) {
		const uint32_t from = source_lane(insn, i);
		const uint64_t *source = cpu->v[from < lanes ? insn->rn : insn->rm];

		lane_set(result, insn->scale, i, lane_get(source, insn->scale, from & (lanes - 1)));
	}
	set_vector(insn, cpu, result[0], result[1]);
}

static void look_up(const struct insn *insn, struct cpu *cpu)
{
	uint64_t result[2] = {0, 0};

	if (insn->op == OP_TBX)
		memcpy(result, cpu->v[insn->rd], sizeof(result));
	for (uint32_t i = 0; i < lane_count(insn); i++) {
		const uint32_t index = (uint32_t)lane_get(cpu->v[insn->rm], 0, i);

		if (index / 16 < insn->variant)
			lane_set(result, 0, i,
				 lane_get(cpu->v[(insn->rn + index / 16) % 32], 0, index % 16));
	}
	set_vector(insn, cpu, result[0], result[1]);
}

static void fill(const struct insn *insn, struct cpu *cpu, uint64_t half)
{
	set_vector(insn, cpu, half, half);
}

static uint64_t vn_lane(const struct insn *insn, const struct cpu *cpu, uint32_t lane)
{
	return lane_get(cpu->v[insn->rn], insn->scale, lane);
}

static void insert(const struct insn *insn, struct cpu *cpu, uint64_t value)
{
	lane_set(cpu->v[insn->rd], insn->scale, insn->aux, value);
}

void isa_step_move(const struct insn *insn, struct cpu *cpu)
{
	const uint32_t bits = 8U << insn->scale;
	const uint64_t general = cpu->x[insn->rn] & ones(bits);

	// clang-format off
	switch (insn->op) {
	case OP_TBL:
	case OP_TBX:                 look_up(insn, cpu); break;
	case OP_MOVI:                fill(insn, cpu, (uint64_t)insn->imm); break;
	case OP_DUP_LANE:            fill(insn, cpu, replicate(vn_lane(insn, cpu, insn->aux), bits)); break;
	case OP_DUP_GENERAL:         fill(insn, cpu, replicate(general, bits)); break;
	case OP_INS_LANE:            insert(insn, cpu, vn_lane(insn, cpu, (uint32_t)insn->imm)); break;
	case OP_INS_GENERAL:         insert(insn, cpu, general); break;
	case OP_UMOV:                set_result(insn, cpu, vn_lane(insn, cpu, insn->aux)); break;
	case OP_SMOV:                set_result(insn, cpu, (uint64_t)sign_extend(vn_lane(insn, cpu, insn->aux), bits)); break;
	case OP_SCALAR_FROM_LANE:    set_scalar(insn, cpu, vn_lane(insn, cpu, insn->aux)); break;
	case OP_SCALAR_FROM_GENERAL: set_scalar(insn, cpu, general); break;
	default:                     permute(insn, cpu); break;
	}
	// clang-format on
}
