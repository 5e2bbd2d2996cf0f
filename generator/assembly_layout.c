// SPDX-License-Identifier: GPL-2.0-or-later
// Revizor's macros and exit label. Gives every statement its place among the program's words.
#include <ctype.h>
#include <stdlib.h>

#include "generator/assembly_private.h"
#include "support/spelling.h"

struct layout {
	const struct statement *next;
	const struct statement *end; // the exit label
	uint32_t line;
	struct source *source;
	FILE *stream;
	struct program_template *template;
	struct error *error;
	bool started; // a start macro has been seen, with or without words
	bool ended;
};

#define refuse(layout, ...)                                                                        \
	source_fail((layout)->source, (layout)->line, (layout)->error, __VA_ARGS__)

// The line marker makes the assembler's messages carry the source's line number.
static bool emit(struct layout *layout, const char *before, const char *text, const char *after,
		 uint32_t words)
{
	struct program *program = &layout->template->skeleton;

	if (words > PROGRAM_MAX_WORDS - program->count)
		return refuse(layout, "the program is longer than the limit of %d instructions",
			      PROGRAM_MAX_WORDS);
	while (words--)
		layout->source->lines[program->count++] = layout->line;
	fprintf(layout->stream, "# %u \"source\"\n%s%s%s\n", layout->line, before, text, after);
	return true;
}

static bool emit_nops(struct layout *layout, uint32_t count)
{
	while (count--)
		if (!emit(layout, "", "nop", "", 1))
			return false;
	return true;
}

static bool is_nop(const struct statement *statement)
{
	return statement->kind == STATEMENT_CODE && strcmp(statement->text, "nop") == 0;
}

// Passes over a macro's own three NOPs, if it has them.
static bool take_nops(struct layout *layout)
{
	if (layout->end - layout->next < PROGRAM_MACRO_WORDS)
		return false;
	for (uint32_t i = 0; i < PROGRAM_MACRO_WORDS; i++)
		if (!is_nop(&layout->next[i]))
			return false;
	layout->next += PROGRAM_MACRO_WORDS;
	return true;
}

static bool code_follows(const struct layout *layout)
{
	for (const struct statement *next = layout->next; next < layout->end; next++)
		if (next->amount || strstr(next->text, MACRO_PREFIX "random_instructions"))
			return true;
	return false;
}

// `implied` says that the harness does the same by itself at this place.
static bool place_measurement(struct layout *layout, const char *label, bool implied, bool *seen,
			      uint32_t *position)
{
	if (*seen)
		return refuse(layout, "a program has at most one of each measurement macro");
	*seen = true;
	if (!emit(layout, "", label, ":", 0))
		return false;
	if (!take_nops(layout) && implied)
		return true;
	*position = layout->template->skeleton.count;
	return emit_nops(layout, PROGRAM_MACRO_WORDS);
}

static bool place_start(struct layout *layout, const char *label, const char *arguments)
{
	struct program *program = &layout->template->skeleton;

	(void)arguments;
	return place_measurement(layout, label, program->count == 0, &layout->started,
				 &program->measure_start);
}

static bool place_end(struct layout *layout, const char *label, const char *arguments)
{
	(void)arguments;
	return place_measurement(layout, label, !code_follows(layout), &layout->ended,
				 &layout->template->skeleton.measure_end);
}

static bool place_handler(struct layout *layout, const char *label, const char *arguments)
{
	struct program *program = &layout->template->skeleton;

	(void)arguments;
	if (program->fault_handler != PROGRAM_NONE)
		return refuse(layout, "a program has at most one fault handler");
	program->fault_handler = program->count;
	return emit(layout, "", label, ":", 0);
}

// Within the one actor, a switch is a jump.
static bool place_switch(struct layout *layout, const char *label, const char *arguments)
{
	static const char actor[] = ".main";

	(void)label;
	if (strncmp(arguments, ".main.", sizeof(actor)) != 0)
		return refuse(layout, "this switch asks for a second actor, which assay lacks; the "
				      "only one is main");
	const bool padded = take_nops(layout);

	return emit(layout, "b ", arguments + strlen(actor), "", 1) &&
	       emit_nops(layout, padded ? PROGRAM_MACRO_WORDS - 1 : 0);
}

static bool take_argument(const char **arguments, uint32_t *value)
{
	char *end;

	if ((*arguments)[0] != '.' || !isdigit((uint8_t)(*arguments)[1]))
		return false;
	const unsigned long number = strtoul(*arguments + 1, &end, 10);

	*value = (uint32_t)number;
	*arguments = end;
	return number <= PROGRAM_MAX_WORDS && (!*end || *end == '.');
}

// The label is left out, so that two holes may have the same sizes. Revizor tells them apart by a
// further argument.
static bool place_hole(struct layout *layout, const char *label, const char *arguments)
{
	struct program_template *template = layout->template;
	struct hole hole = {.word = template->skeleton.count};

	(void)label;
	if (!take_argument(&arguments, &hole.instructions) ||
	    !take_argument(&arguments, &hole.memory_accesses))
		return refuse(layout,
			      "expected .macro.random_instructions.COUNT.MEMORY_ACCESSES, with "
			      "numbers up to the limit of %d",
			      PROGRAM_MAX_WORDS);
	if (template->hole_count == TEMPLATE_MAX_HOLES)
		return refuse(layout, "more holes than the limit of %d", TEMPLATE_MAX_HOLES);
	template->holes[template->hole_count++] = hole;
	take_nops(layout);
	return emit_nops(layout, 1);
}

static const struct macro {
	const char *name;
	// NULL for one that needs a second actor.
	bool (*place)(struct layout *layout, const char *label, const char *arguments);
} macros[] = {
	{"measurement_start", place_start},
	{"measurement_end", place_end},
	{"fault_handler", place_handler},
	{"switch", place_switch},
	{"random_instructions", place_hole},
	{"set_k2u_target", NULL},
	{"set_u2k_target", NULL},
	{"set_h2g_target", NULL},
	{"set_g2h_target", NULL},
	{"switch_k2u", NULL},
	{"switch_u2k", NULL},
	{"switch_h2g", NULL},
	{"switch_g2h", NULL},
	{"landing_k2u", NULL},
	{"landing_u2k", NULL},
	{"landing_h2g", NULL},
	{"landing_g2h", NULL},
};

static bool place_macro(struct layout *layout, const char *label)
{
	const char *text = label + strlen(MACRO_PREFIX);
	const size_t length = strcspn(text, ".");
	char name[64];
	struct spelling spelling = {.typed = name};

	snprintf(name, sizeof(name), "%.*s", (int)length, text);
	for (const struct macro *macro = macros; macro < macros + COUNT_OF(macros); macro++) {
		if (strcmp(name, macro->name) != 0)
			spelling_offer(&spelling, macro->name);
		else if (macro->place)
			return macro->place(layout, label, text + length);
		else
			return refuse(layout,
				      "the macro %s asks for a second actor, which assay lacks",
				      name);
	}
	if (spelling.nearest)
		return refuse(layout, "unknown macro '%s'; did you mean '%s'?", name,
			      spelling.nearest);
	return refuse(layout, "assay lacks the macro '%s'", name);
}

static bool place_statement(struct layout *layout)
{
	const struct statement *statement = layout->next++;

	layout->line = statement->line;
	if (statement->kind == STATEMENT_ALIGN)
		return emit_nops(layout,
				 -layout->template->skeleton.count & (statement->amount - 1U));
	if (statement->kind != STATEMENT_LABEL)
		return emit(layout, "", statement->text, "", statement->amount);
	if (strncmp(statement->text, MACRO_PREFIX, strlen(MACRO_PREFIX)) == 0)
		return place_macro(layout, statement->text);
	return emit(layout, "", statement->text, ":", 0);
}

// The label is required because it shows that the file is whole. Revizor puts one NOP after it.
static bool find_exit(struct layout *layout, const struct script *script)
{
	const struct statement *const last = script->statements + script->count;
	const struct statement *exit = script->statements;

	while (exit < last &&
	       (exit->kind != STATEMENT_LABEL || strcmp(exit->text, EXIT_LABEL) != 0))
		exit++;
	layout->line = script->count ? last[-1].line : 1;
	if (exit == last)
		return refuse(layout,
			      "the file ends with no `" EXIT_LABEL ":` line; add one, unless "
			      "the file is truncated");
	layout->end = exit++;
	exit += exit < last && is_nop(exit);
	if (exit == last)
		return true;
	layout->line = exit->line;
	return refuse(layout, "nothing may follow " EXIT_LABEL ", which ends the program");
}

bool script_lay_out(const struct script *script, struct source *source, FILE *stream,
		    struct program_template *template, struct error *error)
{
	struct layout layout = {.next = script->statements,
				.source = source,
				.stream = stream,
				.template = template,
				.error = error};

	program_clear(&template->skeleton);
	template->hole_count = 0;
	if (!find_exit(&layout, script))
		return false;
	while (layout.next <= layout.end)
		if (!place_statement(&layout))
			return false;
	return true;
}
