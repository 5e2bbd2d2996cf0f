// SPDX-License-Identifier: GPL-2.0-or-later
// What the files of isa/ share: the private columns of the table, and helpers for bit fields.
#ifndef ASSAY_ISA_INTERNAL_H
#define ASSAY_ISA_INTERNAL_H

#include "isa/isa.h"

// How a form's fields other than its registers are decoded.
enum layout {
	LAYOUT_PLAIN,
	LAYOUT_ADD_IMM,
	LAYOUT_LOGICAL_IMM,
	LAYOUT_MOVE_WIDE,
	LAYOUT_BITFIELD,
	LAYOUT_EXTRACT,
	LAYOUT_ADD_SHIFTED,
	LAYOUT_LOGICAL_SHIFTED,
	LAYOUT_EXTENDED,
	LAYOUT_SELECT,
	LAYOUT_COMPARE,
	LAYOUT_CRC,
	LAYOUT_RMIF,
	LAYOUT_ADR,
	LAYOUT_BRANCH26,
	LAYOUT_BRANCH19,
	LAYOUT_BRANCH14,
	LAYOUT_BRANCH_REGISTER,
	LAYOUT_BARRIER,

	// decode_memory.c
	LAYOUT_SCALED,
	LAYOUT_UNSCALED,
	LAYOUT_INDEXED,
	LAYOUT_PAIR,
	LAYOUT_ORDERED,
	LAYOUT_ATOMIC,
	LAYOUT_CASP,
	LAYOUT_STRUCTURES,
	LAYOUT_LANE_ACCESS,

	// decode_vector.c
	LAYOUT_VECTOR,
	LAYOUT_BYTES,
	LAYOUT_WORDS,
	LAYOUT_SHIFT_LEFT,
	LAYOUT_SHIFT_RIGHT,
	LAYOUT_LANE,
	LAYOUT_TWO_LANES,
	LAYOUT_VECTOR_IMM,
	LAYOUT_EXT,
	LAYOUT_TABLE,
	LAYOUT_FLOAT,
	LAYOUT_FLOAT_IMM,
	LAYOUT_FLOAT_CONDITIONAL,
	LAYOUT_FIXED_POINT,
	LAYOUT_UPPER_HALF,
};

// What isa_step() dispatches on. `variant` tells apart the forms that share a rare operation.
enum op {
	OP_NOP,
	OP_CONSTANT,
	OP_MOVK,
	OP_ADR,
	OP_ADD_IMM,
	OP_ADDS_IMM,
	OP_SUBS_IMM,
	OP_AND_IMM,
	OP_ANDS_IMM,
	OP_ORR_IMM,
	OP_EOR_IMM,
	OP_ADD,
	OP_ADDS,
	OP_SUB,
	OP_SUBS,
	OP_AND, // these four invert rm if imm is -1
	OP_ANDS,
	OP_ORR,
	OP_EOR,
	OP_UBFM,
	OP_SBFM,
	OP_BFM,
	OP_LSLV,
	OP_LSRV,
	OP_MADD,
	OP_MSUB,
	OP_CSEL,
	OP_CSINC,
	OP_CSINV,
	OP_CSNEG,
	OP_RBIT,

	OP_B,
	OP_BL,
	OP_B_COND,
	OP_CBZ,
	OP_CBNZ,
	OP_TBZ,
	OP_TBNZ,
	OP_BR,
	OP_BLR,

	// A row names the first of each run, and decoding adds the scale.
	OP_LOAD8,
	OP_LOAD16,
	OP_LOAD32,
	OP_LOAD64,
	OP_LOAD_SIGNED8,
	OP_LOAD_SIGNED16,
	OP_LOAD_SIGNED32,
	OP_STORE8,
	OP_STORE16,
	OP_STORE32,
	OP_STORE64,
	OP_LOAD_PAIR32,
	OP_LOAD_PAIR64,
	OP_STORE_PAIR32,
	OP_STORE_PAIR64,
	OP_LOAD_PAIR_Q,
	OP_STORE_PAIR_Q,

	// step_integer.c
	OP_ADC,
	OP_ADCS,
	OP_SBC,
	OP_SBCS,
	OP_CCMN,
	OP_CCMP,
	OP_EXTR,
	OP_ASRV,
	OP_RORV,
	OP_UDIV,
	OP_SDIV,
	OP_SMADDL,
	OP_SMSUBL,
	OP_UMADDL,
	OP_UMSUBL,
	OP_SMULH,
	OP_UMULH,
	OP_REV, // variant: the container's bytes
	OP_CLZ,
	OP_CLS,
	OP_CRC32,
	OP_CRC32C,
	OP_CFINV,
	OP_AXFLAG,
	OP_XAFLAG,
	OP_RMIF,
	OP_SETF, // variant: the operand's bits

	// step_memory.c
	OP_LDPSW,
	OP_LOAD_VECTOR,
	OP_STORE_VECTOR,
	OP_LOAD_STRUCTURES, // variant: the registers; aux: the elements of a structure
	OP_STORE_STRUCTURES,
	OP_LOAD_LANE,
	OP_STORE_LANE,
	OP_LOAD_REPLICATE,
	OP_LOAD_EXCLUSIVE,
	OP_STORE_EXCLUSIVE,
	OP_CLREX,
	OP_ATOMIC, // variant: enum atomic
	OP_CAS,

	// step_vector.c. These say which lanes meet.
	// variant: enum lane_function; aux: enum lane_option.
	OP_LANES,
	OP_PAIRWISE,
	OP_LONG,
	OP_WIDE,
	OP_NARROW,
	OP_PAIRWISE_LONG,
	OP_ACROSS,
	OP_ACROSS_LONG,

	// step_move.c
	OP_UZP, // variant: 0 for the first form of these three, 1 for the second
	OP_TRN,
	OP_ZIP,
	OP_REV_LANES, // variant: the container's bytes
	OP_EXT,
	OP_TBL, // variant: the table's registers
	OP_TBX,
	OP_MOVI,
	OP_DUP_LANE,
	OP_DUP_GENERAL,
	OP_INS_LANE,
	OP_INS_GENERAL,
	OP_UMOV,
	OP_SMOV,
	OP_SCALAR_FROM_LANE,
	OP_SCALAR_FROM_GENERAL,

	// step_float.c
	OP_FABS,
	OP_FNEG,
	OP_FCSEL,
	OP_FADD,
	OP_FSUB,
	OP_FMUL,
	OP_FNMUL,
	OP_FDIV,
	OP_FSQRT,
	OP_FMADD, // variant: enum float_option, for the rest as well
	OP_FMAX,
	OP_FMIN,
	OP_FCVT,
	OP_FRINT, // aux: enum rounding, for the next as well
	OP_TO_INTEGER,
	OP_FROM_INTEGER,
	OP_FCMP,

	// step_crypto.c
	OP_AESE,
	OP_AESD,
	OP_AESMC,
	OP_AESIMC,
	OP_PMULL64,
	OP_SHA1C,
	OP_SHA1P,
	OP_SHA1M,
	OP_SHA1H,
	OP_SHA1SU0,
	OP_SHA1SU1,
	OP_SHA256H,
	OP_SHA256H2,
	OP_SHA256SU0,
	OP_SHA256SU1,
};

// What a SIMD operation computes from one lane of each source, as exact integers.
enum lane_function {
	LANE_MOVE,
	LANE_ADD,
	LANE_SUB,
	LANE_MUL,
	LANE_NEGATED_MUL,
	LANE_DOUBLING_MUL_HIGH,
	LANE_PMUL,
	LANE_ABD,
	LANE_MAX,
	LANE_MIN,
	LANE_EQ,
	LANE_GT,
	LANE_GE,
	LANE_LT,
	LANE_LE,
	LANE_TST,
	LANE_SHIFT, // left by the second operand's low byte, or right if that is negative
	LANE_SHIFT_INSERT,
	LANE_ABS,
	LANE_NEG,
	LANE_CLS,
	LANE_CLZ,
	LANE_CNT,
	LANE_RBIT,
	LANE_NOT,
	LANE_AND,
	LANE_BIC,
	LANE_ORR,
	LANE_ORN,
	LANE_EOR,
	LANE_BSL,
	LANE_BIT,
	LANE_BIF,
};

enum lane_option {
	LANE_SIGNED = 1 << 0,
	LANE_ROUND = 1 << 1,
	LANE_HALVE = 1 << 2,
	LANE_HIGH = 1 << 3, // a narrowing operation keeps the upper half
	LANE_ACCUMULATE = 1 << 4,
	LANE_SATURATE = 1 << 5,
	LANE_TO_UNSIGNED = 1 << 6, // signed lanes saturate to the unsigned range
	LANE_IMMEDIATE = 1 << 7,   // the second operand is imm, and not vm
};

enum float_option {
	FLOAT_NEGATE_PRODUCT = 1 << 0,
	FLOAT_NEGATE_ADDEND = 1 << 1,
	FLOAT_PREFER_NUMBER = 1 << 2, // FMAXNM and FMINNM
	FLOAT_SIGNAL = 1 << 3,	      // FCMPE on a quiet NaN, and FRINTX on an inexact result
	FLOAT_UNSIGNED = 1 << 4,
};

enum rounding {
	ROUND_EVEN,
	ROUND_UP,
	ROUND_DOWN,
	ROUND_TO_ZERO,
	ROUND_AWAY,
};

// In the order of the o3:opc field.
enum atomic {
	ATOMIC_ADD,
	ATOMIC_CLR,
	ATOMIC_EOR,
	ATOMIC_SET,
	ATOMIC_SMAX,
	ATOMIC_SMIN,
	ATOMIC_UMAX,
	ATOMIC_UMIN,
	ATOMIC_SWP,
};

enum nzcv {
	NZCV_V = 1 << 0,
	NZCV_C = 1 << 1,
	NZCV_Z = 1 << 2,
	NZCV_N = 1 << 3,
};

// Bits `high` down to `low`, as Arm's manual numbers them.
static inline uint32_t field(uint32_t word, uint32_t high, uint32_t low)
{
	return (word >> low) & ((2U << (high - low)) - 1);
}

static inline uint8_t field8(uint32_t word, uint32_t high, uint32_t low)
{
	return (uint8_t)field(word, high, low);
}

static inline bool flag(uint32_t word, uint32_t bit)
{
	return (word >> bit) & 1;
}

// `bits` is from 1 to 64 in these two.
static inline uint64_t ones(uint32_t bits)
{
	return ~0ULL >> (64 - bits);
}

static inline int64_t sign_extend(uint64_t value, uint32_t bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline uint64_t rotate_right(uint64_t value, uint32_t amount)
{
	return value >> (amount & 63) | value << (-amount & 63);
}

// Repeats an element of `bits` bits over 64.
static inline uint64_t replicate(uint64_t element, uint32_t bits)
{
	for (; bits < 64; bits *= 2)
		element |= element << bits;
	return element;
}

// The bits of a general register operand.
static inline uint32_t width(const struct insn *insn)
{
	return 32U << insn->wide;
}

// `count` vector registers from `first`, wrapping after v31.
static inline uint64_t vector_run(uint32_t first, uint32_t count)
{
	const uint64_t run = ones(count) << first;

	return (run | run >> 32) << 32;
}

static inline uint8_t vector_immediate_byte(uint32_t word)
{
	return (uint8_t)(field(word, 18, 16) << 5 | field(word, 9, 5));
}

bool isa_decode_memory(const struct isa_form *form, struct insn *insn);
bool isa_decode_vector(const struct isa_form *form, struct insn *insn);

#endif
