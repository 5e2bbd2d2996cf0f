// SPDX-License-Identifier: GPL-2.0-or-later
// The stages of loading a program. GNU as never sees the user's file: it gets only statements that
// the parser has understood, one to a line, so no directive can make it read a file or run long.
#ifndef ASSAY_GENERATOR_ASSEMBLY_PRIVATE_H
#define ASSAY_GENERATOR_ASSEMBLY_PRIVATE_H

#include "generator/assembly.h"

#define SCRIPT_MAX_STATEMENTS 65536
#define SCRIPT_MAX_STATEMENT_BYTES 1024
#define EXIT_LABEL ".test_case_exit"
#define MACRO_PREFIX ".macro."

struct source {
	char *path;
	char *text;			   // NULL for bare words
	uint32_t lines[PROGRAM_MAX_WORDS]; // of each word, from 1
};

// Puts the place before the error's message, and quotes the line after it. Returns false.
bool source_blame_line(const struct source *source, uint32_t line, struct error *error);
#define source_fail(source, line, error, ...)                                                      \
	(error_set(error, STATUS_BAD_INPUT, ERROR_NO_WORD, __VA_ARGS__),                           \
	 source_blame_line(source, line, error), false)

// The length of the line break at `text`, or 0.
static inline size_t line_break(const char *text)
{
	return text[0] == '\r' ? 1U + (text[1] == '\n') : text[0] == '\n';
}

enum statement_kind {
	STATEMENT_LABEL,      // `text` has no colon
	STATEMENT_CODE,	      // `amount` words
	STATEMENT_DEFINITION, // of a symbol or a register's name
	STATEMENT_ALIGN,      // to `amount` words
};

struct statement {
	const char *text;
	uint32_t line;
	uint16_t amount;
	uint8_t kind; // enum statement_kind
};

// A source in lower case, with no comments and with .rept blocks written out.
struct script {
	char *storage; // what the statements point into
	uint32_t count;
	struct statement statements[SCRIPT_MAX_STATEMENTS];
};

struct script *script_parse(const struct source *source, struct error *error);
void script_destroy(struct script *script);

// Writes the assembler's input to `stream`. Fills in all of `template` but the words, and
// `source->lines`.
bool script_lay_out(const struct script *script, struct source *source, FILE *stream,
		    struct program_template *template, struct error *error);

// Assembles the file `input` into the words of `program`, whose count is already set.
bool assembler_run(int input, const struct source *source, struct program *program,
		   struct error *error);

static inline bool is_direct_branch(const struct insn *insn)
{
	return insn->flow == ISA_FLOW_JUMP || insn->flow == ISA_FLOW_CONDITIONAL ||
	       insn->flow == ISA_FLOW_CALL;
}

// True for the second and third NOP of a measurement macro.
static inline bool is_inside_macro(const struct program *program, uint32_t index)
{
	return (index > program->measure_start &&
		index - program->measure_start < PROGRAM_MACRO_WORDS) ||
	       (index > program->measure_end && index - program->measure_end < PROGRAM_MACRO_WORDS);
}

// One word as a listing shows it.
void listing_word(const struct program *program, uint32_t index, char text[ISA_TEXT_BYTES]);

#endif
