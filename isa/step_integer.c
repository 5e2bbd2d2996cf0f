// SPDX-License-Identifier: GPL-2.0-or-later
// The rarer operations on general registers and flags.
#include "isa/step.h"

// The polynomials, bit-reversed.
#define POLYNOMIAL_CRC32 0xedb88320U
#define POLYNOMIAL_CRC32C 0x82f63b78U

static uint64_t add_with_carry(const struct insn *insn, struct cpu *cpu, uint64_t b)
{
	const uint64_t a = cpu->x[insn->rn], carry = !!(cpu->nzcv & NZCV_C);

	if (insn->writes & ISA_FLAGS)
		cpu->nzcv = addition_flags(insn, a, b, carry);
	return a + b + carry;
}

static uint64_t extract(const struct insn *insn, uint64_t high, uint64_t low)
{
	if (!insn->shift)
		return low;
	return truncated(insn, low) >> insn->shift | high << (width(insn) - insn->shift);
}

static uint64_t divide_signed(int64_t a, int64_t b)
{
	if (b == -1) // the host traps on the minimum
		return -(uint64_t)a;
	return b ? (uint64_t)(a / b) : 0;
}

static uint64_t reverse_bytes(uint64_t value, uint32_t container)
{
	if (container == 2)
		return (value & 0x00ff00ff00ff00ff) << 8 | (value >> 8 & 0x00ff00ff00ff00ff);
	return rotate_right(__builtin_bswap64(value), container * 8);
}

static uint64_t crc(const struct insn *insn, uint32_t polynomial, uint64_t sum, uint64_t value)
{
	const uint32_t bits = 8U << insn->scale;

	sum = (uint32_t)sum ^ (value & ones(bits));
	for (uint32_t i = 0; i < bits; i++)
		sum = sum >> 1 ^ (-(sum & 1) & polynomial);
	return sum;
}

static uint64_t result(const struct insn *insn, struct cpu *cpu)
{
	const uint32_t bits = width(insn);
	const uint64_t n = truncated(insn, cpu->x[insn->rn]), m = truncated(insn, cpu->x[insn->rm]);
	const uint64_t a = cpu->x[insn->ra];

	// clang-format off
	switch (insn->op) {
	case OP_ADC:
	case OP_ADCS:   return add_with_carry(insn, cpu, m);
	case OP_SBC:
	case OP_SBCS:   return add_with_carry(insn, cpu, ~m);
	case OP_EXTR:   return extract(insn, n, m);
	case OP_ASRV:   return (uint64_t)(sign_extend(n, bits) >> (m & (bits - 1)));
	case OP_RORV:   return rotated(insn, n, (uint32_t)m);
	case OP_UDIV:   return m ? n / m : 0;
	case OP_SDIV:   return divide_signed(sign_extend(n, bits), sign_extend(m, bits));
	case OP_SMADDL: return a + (uint64_t)(sign_extend(n, 32) * sign_extend(m, 32));
	case OP_SMSUBL: return a - (uint64_t)(sign_extend(n, 32) * sign_extend(m, 32));
	case OP_UMADDL: return a + (n & ones(32)) * (m & ones(32));
	case OP_UMSUBL: return a - (n & ones(32)) * (m & ones(32));
	case OP_SMULH:  return (uint64_t)((__int128)(int64_t)n * (int64_t)m >> 64);
	case OP_UMULH:  return (uint64_t)((unsigned __int128)n * m >> 64);
	case OP_REV:    return reverse_bytes(n, insn->variant);
	case OP_CLZ:    return leading_zeros(n, bits);
	case OP_CLS:    return leading_signs(n, bits);
	case OP_CRC32:  return crc(insn, POLYNOMIAL_CRC32, n, m);
	default:        return crc(insn, POLYNOMIAL_CRC32C, n, m);
	}
	// clang-format on
}

static uint32_t compare_if(const struct insn *insn, const struct cpu *cpu)
{
	// The form has either a register or an immediate, and the other reads as zero.
	const uint64_t n = cpu->x[insn->rn], m = cpu->x[insn->rm] + (uint64_t)insn->imm;

	if (!condition_holds(insn->aux, cpu->nzcv))
		return field(insn->word, 3, 0);
	return insn->op == OP_CCMP ? addition_flags(insn, n, ~m, 1) : addition_flags(insn, n, m, 0);
}

static uint32_t pack_flags(bool n, bool z, bool c, bool v)
{
	return (uint32_t)(n * NZCV_N | z * NZCV_Z | c * NZCV_C | v * NZCV_V);
}

static uint32_t edit_flags(const struct insn *insn, uint64_t value, uint32_t nzcv)
{
	const bool z = nzcv & NZCV_Z, c = nzcv & NZCV_C, v = nzcv & NZCV_V;
	const uint32_t mask = field(insn->word, 3, 0), bits = insn->variant;

	switch (insn->op) {
	case OP_CFINV:
		return nzcv ^ NZCV_C;
	case OP_AXFLAG:
		return pack_flags(false, z || v, c && !v, false);
	case OP_XAFLAG:
		return pack_flags(!c && !z, z && c, c || z, !c && z);
	case OP_RMIF:
		return (nzcv & ~mask) | ((uint32_t)rotate_right(value, insn->shift) & mask);
	default:
		return sign_and_zero(value << (64 - bits)) |
		       pack_flags(false, false, c, (value >> bits ^ value >> (bits - 1)) & 1);
	}
}

void isa_step_integer(const struct insn *insn, struct cpu *cpu)
{
	if (insn->op == OP_CCMN || insn->op == OP_CCMP)
		cpu->nzcv = compare_if(insn, cpu);
	else if (insn->op >= OP_CFINV)
		cpu->nzcv = edit_flags(insn, cpu->x[insn->rn], cpu->nzcv);
	else
		set_result(insn, cpu, result(insn, cpu));
}
