// SPDX-License-Identifier: GPL-2.0-or-later
// The shared operations on programs.
#include "isa/emit.h"
#include "isa/program.h"
#include "isa/sandbox.h"
#include "support/rng.h"
#include "tests/unit/unit.h"

#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__}))
#define FENCE WORDS(EMIT_DSB_SY, EMIT_ISB)

static void fill(struct program *program, const uint32_t *words, uint32_t count)
{
	program_clear(program);
	memcpy(program->words, words, count * sizeof(*words));
	program->count = count;
}

static void expect(const struct program *program, const uint32_t *words, uint32_t count)
{
	ck_assert_uint_eq(program->count, count);
	ck_assert_mem_eq(program->words, words, count * sizeof(*words));
}

// The first broken rule, or "".
static const char *broken_rule(const uint32_t *words, uint32_t count)
{
	struct program program;
	struct insn insn;

	fill(&program, words, count);
	for (uint32_t i = 0; i < count; i++) {
		ck_assert(isa_decode(words[i], &insn));
		const char *rule = program_check_registers(&program, i, &insn);

		if (rule)
			return rule;
	}
	return "";
}

START_TEST(reserved_registers_are_refused)
{
	for (uint32_t n = 0; n < 32; n++) {
		const bool own = n < REG_GENERAL || n == ISA_ZERO;

		ck_assert_int_eq(!*broken_rule(WORDS(emit_mov(n, 0))), own);
		ck_assert_int_eq(!*broken_rule(WORDS(emit_mov(0, n))),
				 own || n == REG_BASE || n == REG_LINK);
	}
	ck_assert_ptr_nonnull(strstr(broken_rule(WORDS(0xf8408680)), "x20")); // ldr x0, [x20], #8
	ck_assert_str_eq(broken_rule(WORDS(emit_bl(4), emit_blr(7), emit_ret(REG_LINK))), "");
}
END_TEST

START_TEST(only_the_whole_fuel_sequence_uses_x19)
{
	ck_assert_str_eq(broken_rule(WORDS(EMIT_FUEL_SUB, emit_fuel_exit(8), EMIT_NOP)), "");
	ck_assert_str_ne(broken_rule(WORDS(EMIT_FUEL_SUB, emit_fuel_exit(4), EMIT_NOP)), "");
	ck_assert_str_ne(broken_rule(WORDS(EMIT_FUEL_SUB)), "");
	ck_assert_str_ne(broken_rule(WORDS(emit_fuel_exit(4))), "");
	ck_assert_str_ne(broken_rule(WORDS(emit_add_imm(REG_FUEL, REG_FUEL, 1), emit_fuel_exit(4))),
			 "");
}
END_TEST

START_TEST(features_are_those_of_the_words)
{
	struct program program;

	fill(&program, WORDS(EMIT_NOP, EMIT_INVALID, EMIT_SSBB));
	ck_assert_uint_eq(program_features(&program), 0);
	fill(&program, WORDS(EMIT_SB, 0xf8200041)); // ldadd x0, x1, [x2]
	ck_assert_uint_eq(program_features(&program), ISA_FEAT_SB | ISA_FEAT_LSE);
}
END_TEST

START_TEST(calls_and_adrs_declare_indirect_targets)
{
	struct program_targets targets;
	struct program program;

	fill(&program, WORDS(emit_adr(7, 32), emit_bl(12), emit_adr(7, -12), emit_adr(7, 1),
			     emit_blr(7), emit_b(4), emit_adr(7, -24), emit_adr(7, 8)));
	program_indirect_targets(&program, &targets);
	ck_assert_uint_eq(targets.bits[0], 1 << 0 | 1 << 2 | 1 << 5 | 1 << 8);
	ck_assert(program_targets_has(&targets, program.count));
}
END_TEST

START_TEST(a_branch_enters_or_skips_inserted_words)
{
	struct program program, skipping;

	fill(&program, WORDS(emit_cbz(0, 8), emit_adr(7, 12), EMIT_NOP, emit_b(-12)));
	program.fault_handler = 2;
	skipping = program;
	ck_assert(program_insert(&program, 2, FENCE, PROGRAM_ENTER));
	expect(&program, WORDS(emit_cbz(0, 8), emit_adr(7, 20), EMIT_DSB_SY, EMIT_ISB, EMIT_NOP,
			       emit_b(-20)));
	ck_assert_uint_eq(program.fault_handler, 2);
	ck_assert(program_insert(&skipping, 2, FENCE, PROGRAM_SKIP));
	ck_assert_uint_eq(skipping.words[0], emit_cbz(0, 16));
	ck_assert_uint_eq(skipping.fault_handler, 4);
}
END_TEST

START_TEST(a_removed_target_passes_to_the_next_word)
{
	struct program program;

	fill(&program, WORDS(emit_b(4), emit_b(4), emit_b(-4), EMIT_ISB, emit_b(-8)));
	ck_assert(program_remove(&program, 1, 2));
	expect(&program, WORDS(emit_b(4), EMIT_ISB, emit_b(-4)));
}
END_TEST

START_TEST(fuel_stays_whole_and_leads_to_the_exit)
{
	struct program program;

	fill(&program, WORDS(EMIT_FUEL_SUB, emit_fuel_exit(8), emit_b(4)));
	ck_assert(!program_insert(&program, 1, FENCE, PROGRAM_ENTER));
	ck_assert(!program_remove(&program, 0, 1));
	ck_assert(program_insert(&program, 3, FENCE, PROGRAM_ENTER));
	expect(&program,
	       WORDS(EMIT_FUEL_SUB, emit_fuel_exit(16), emit_b(4), EMIT_DSB_SY, EMIT_ISB));
}
END_TEST

START_TEST(macros_move_or_go_as_a_whole)
{
	struct program program;

	fill(&program, WORDS(EMIT_NOP, EMIT_NOP, EMIT_NOP, EMIT_NOP, EMIT_NOP, EMIT_NOP));
	program.measure_start = 0;
	program.measure_end = 3;
	ck_assert(!program_insert(&program, 2, FENCE, PROGRAM_ENTER));
	ck_assert(!program_remove(&program, 3, 1));
	ck_assert(program_insert(&program, 3, FENCE, PROGRAM_ENTER));
	ck_assert_uint_eq(program.measure_start, 0);
	ck_assert_uint_eq(program.measure_end, 5);
	ck_assert(program_remove(&program, 0, 3));
	ck_assert_uint_eq(program.measure_start, PROGRAM_NONE);
	ck_assert_uint_eq(program.measure_end, 2);
}
END_TEST

START_TEST(a_refused_edit_changes_nothing)
{
	struct program program;

	fill(&program, WORDS(emit_b(8), emit_tbz(0, 0, 32764)));
	ck_assert(!program_insert(&program, 2, FENCE, PROGRAM_SKIP));
	ck_assert(!program_insert(&program, 3, FENCE, PROGRAM_SKIP));
	ck_assert(!program_remove(&program, 1, PROGRAM_NONE));
	expect(&program, WORDS(emit_b(8), emit_tbz(0, 0, 32764)));

	memset(program.words, 0, sizeof(program.words));
	program.count = PROGRAM_MAX_WORDS - 1;
	ck_assert(!program_insert(&program, 0, FENCE, PROGRAM_SKIP));
	ck_assert(program_replace(&program, 0, 1, FENCE, PROGRAM_SKIP));
	ck_assert_uint_eq(program.count, PROGRAM_MAX_WORDS);
}
END_TEST

static void random_branches(struct rng *rng, struct program *program)
{
	program_clear(program);
	program->count = 1 + rng_below(rng, 20);
	for (uint32_t i = 0; i < program->count; i++) {
		const int64_t distance = ((int64_t)rng_below(rng, program->count + 1) - i) * 4;
		const uint32_t words[] = {
			emit_b(distance),	    emit_bl(distance),
			emit_adr(7, distance),	    emit_cbz(1, distance),
			emit_tbnz(2, 40, distance), emit_b_cond(ISA_LT, distance)};

		program->words[i] = words[rng_below(rng, COUNT_OF(words))];
	}
}

START_TEST(removing_undoes_inserting)
{
	struct program original, program;
	struct rng rng = {6};

	for (uint32_t i = 0; i < 300; i++) {
		random_branches(&rng, &original);
		const uint32_t at = rng_below(&rng, original.count + 1);

		program = original;
		ck_assert(
			program_insert(&program, at, FENCE, i % 2 ? PROGRAM_ENTER : PROGRAM_SKIP));
		ck_assert(program_remove(&program, at, 2));
		expect(&program, original.words, original.count);
	}
}
END_TEST

void unit_tests(TCase *tests)
{
	tcase_add_test(tests, reserved_registers_are_refused);
	tcase_add_test(tests, only_the_whole_fuel_sequence_uses_x19);
	tcase_add_test(tests, features_are_those_of_the_words);
	tcase_add_test(tests, calls_and_adrs_declare_indirect_targets);
	tcase_add_test(tests, a_branch_enters_or_skips_inserted_words);
	tcase_add_test(tests, a_removed_target_passes_to_the_next_word);
	tcase_add_test(tests, fuel_stays_whole_and_leads_to_the_exit);
	tcase_add_test(tests, macros_move_or_go_as_a_whole);
	tcase_add_test(tests, a_refused_edit_changes_nothing);
	tcase_add_test(tests, removing_undoes_inserting);
}
