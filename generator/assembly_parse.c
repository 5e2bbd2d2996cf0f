// SPDX-License-Identifier: GPL-2.0-or-later
// Splits a source into statements, and lets through only a short list of directives.
#include <ctype.h>
#include <stdlib.h>

#include "generator/assembly_private.h"

#define MAX_REPEAT_DEPTH 8
#define BLANKS " \t\f\v"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_.$"

struct repeat {
	uint32_t first; // statement
	uint32_t line;
	unsigned long count;
};

struct parser {
	const struct source *source;
	struct script *script;
	struct error *error;
	uint32_t line;
	size_t bytes; // of all statements
	uint32_t depth;
	struct repeat repeats[MAX_REPEAT_DEPTH];
};

#define refuse(parser, ...)                                                                        \
	source_fail((parser)->source, (parser)->line, (parser)->error, __VA_ARGS__)

static bool push(struct parser *parser, struct statement statement)
{
	struct script *script = parser->script;

	parser->bytes += strlen(statement.text);
	if (script->count == SCRIPT_MAX_STATEMENTS || parser->bytes > ASSEMBLY_MAX_BYTES)
		return refuse(parser,
			      "the program is too long: the limits are %d instructions, and %d "
			      "statements or %d bytes with .rept written out",
			      PROGRAM_MAX_WORDS, SCRIPT_MAX_STATEMENTS, ASSEMBLY_MAX_BYTES);
	script->statements[script->count++] = statement;
	return true;
}

// With no quotes the assembler can be given no file name, and with no colon no hidden label.
static bool add(struct parser *parser, enum statement_kind kind, const char *text, size_t amount)
{
	if (strlen(text) > SCRIPT_MAX_STATEMENT_BYTES)
		return refuse(parser, "the statement is longer than the limit of %d characters",
			      SCRIPT_MAX_STATEMENT_BYTES);
	for (const char *next = text; *next; next++) {
		if (*next == ':')
			return refuse(parser, "relocations such as :lo12: are not allowed, and a "
					      "label has only letters, digits, '_', '.' and '$'");
		if (strchr("\"'\\", *next))
			return refuse(parser, "quotes and backslashes are not allowed in code");
		if (*next != '\t' && (*next < ' ' || *next > '~'))
			return refuse(parser, "the byte 0x%02x is not ASCII text; retype the line",
				      (uint8_t)*next);
	}
	return push(parser,
		    (struct statement){text, parser->line, (uint16_t)amount, (uint8_t)kind});
}

static bool parse_count(struct parser *parser, const char *operands, unsigned long *count)
{
	char *end;

	*count = strtoul(operands, &end, 0);
	return (isdigit((uint8_t)*operands) && !*end) ||
	       refuse(parser, "this directive takes one plain number");
}

static bool parse_rept(struct parser *parser, const char *text, const char *operands)
{
	struct repeat repeat = {.first = parser->script->count, .line = parser->line};

	(void)text;
	if (parser->depth == MAX_REPEAT_DEPTH)
		return refuse(parser, ".rept is nested deeper than the limit of %d",
			      MAX_REPEAT_DEPTH);
	if (!parse_count(parser, operands, &repeat.count))
		return false;
	parser->repeats[parser->depth++] = repeat;
	return true;
}

static bool parse_endr(struct parser *parser, const char *text, const char *operands)
{
	(void)text;
	if (!parser->depth || *operands)
		return refuse(parser, ".endr stands alone, after a .rept");
	const struct repeat *repeat = &parser->repeats[--parser->depth];
	const uint32_t end = parser->script->count;
	const uint32_t line = parser->line;

	if (repeat->count == 0)
		parser->script->count = repeat->first;
	parser->line = repeat->line;
	for (unsigned long copy = 1; copy < repeat->count && end > repeat->first; copy++)
		for (uint32_t i = repeat->first; i < end; i++)
			if (!push(parser, parser->script->statements[i]))
				return false;
	parser->line = line;
	return true;
}

static bool parse_align(struct parser *parser, const char *text, const char *operands)
{
	unsigned long bytes;

	if (!parse_count(parser, operands, &bytes))
		return false;
	if (strncmp(text, ".balign", 7) != 0)
		bytes = bytes < 32 ? 1UL << bytes : 0;
	if (bytes > 4096 || __builtin_popcountl(bytes) != 1)
		return refuse(parser, "alignment must be a power of two up to the limit of 4096");
	return bytes <= 4 || add(parser, STATEMENT_ALIGN, text, bytes / 4);
}

// Machine code as numbers. The words are checked like any other instruction.
static bool parse_numbers(struct parser *parser, const char *text, const char *operands,
			  size_t size)
{
	size_t bytes = size;

	if (!*operands)
		return refuse(parser,
			      "this directive needs machine code, such as .inst 0xd503201f");
	for (; *operands; operands++)
		bytes += *operands == ',' ? size : 0;
	if (bytes % sizeof(uint32_t))
		return refuse(parser, "this is not a whole number of 4-byte instructions");
	return add(parser, STATEMENT_CODE, text, bytes / sizeof(uint32_t));
}

// `name` starts with the symbol that the statement defines.
static bool parse_definition(struct parser *parser, const char *text, const char *name)
{
	const size_t length = strspn(name, NAME_CHARACTERS);

	if (length == 0 || (length == 1 && *name == '.'))
		return refuse(parser, "only a named symbol can be given a value");
	return add(parser, STATEMENT_DEFINITION, text, 0);
}

static bool is_word(const char *text, const char *word)
{
	return strspn(text, NAME_CHARACTERS) == strlen(word) &&
	       strncmp(text, word, strlen(word)) == 0;
}

static bool parse_section(struct parser *parser, const char *text, const char *operands)
{
	(void)text;
	if (is_word(operands, ".data.main") || is_word(operands, ".text") ||
	    is_word(operands, "exit"))
		return true;
	if (strncmp(operands, ".data.", 6) == 0)
		return refuse(parser,
			      "this section asks for a second actor, which assay lacks; the "
			      "only one is .data.main");
	return refuse(parser, "the only section is .data.main");
}

static bool refuse_data(struct parser *parser, const char *text, const char *operands)
{
	(void)operands;
	return refuse(
		parser,
		"%.*s puts data in the code, which is not allowed: data comes from the inputs. "
		"Write an instruction's word with .inst",
		(int)strspn(text, NAME_CHARACTERS), text);
}

static const struct directive {
	const char *name;
	// NULL for one that means nothing here, and is dropped.
	bool (*parse)(struct parser *parser, const char *text, const char *operands);
} directives[] = {
	{".section", parse_section},
	{".rept", parse_rept},
	{".endr", parse_endr},
	{".equ", parse_definition},
	{".set", parse_definition},
	{".unreq", parse_definition},
	{".align", parse_align},
	{".p2align", parse_align},
	{".balign", parse_align},
	{".text", NULL},
	{".global", NULL},
	{".globl", NULL},
	{".type", NULL},
	{".size", NULL},
	{".arch", NULL},
	{".arch_extension", NULL},
	{".cpu", NULL},
	{".fill", refuse_data},
	{".space", refuse_data},
	{".skip", refuse_data},
	{".zero", refuse_data},
	{".ascii", refuse_data},
	{".asciz", refuse_data},
};

static const struct {
	const char *name;
	size_t size;
} numbers[] = {
	{".inst", 4}, {".byte", 1}, {".2byte", 2}, {".hword", 2}, {".short", 2}, {".4byte", 4},
	{".word", 4}, {".long", 4}, {".8byte", 8}, {".quad", 8},  {".xword", 8},
};

static bool parse_directive(struct parser *parser, const char *text, const char *operands)
{
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (is_word(text, numbers[i].name))
			return parse_numbers(parser, text, operands, numbers[i].size);
	for (size_t i = 0; i < COUNT_OF(directives); i++)
		if (is_word(text, directives[i].name))
			return !directives[i].parse || directives[i].parse(parser, text, operands);
	if (is_word(text, ".intel_syntax"))
		return refuse(parser, "this asks for an x86 target, which assay lacks");
	return refuse(
		parser,
		"the directive %.*s is not allowed%s; a program may use .inst, .rept, .equ, .set "
		"and .align",
		(int)strspn(text, NAME_CHARACTERS), text,
		*operands ? "" : " (a label ends with a colon)");
}

// `text` has no labels before it and no blanks around it.
static bool parse_body(struct parser *parser, const char *text)
{
	const char *rest = text + strspn(text, NAME_CHARACTERS);

	rest += strspn(rest, BLANKS);
	if (*rest == '=' || is_word(rest, ".req"))
		return parse_definition(parser, text, text);
	if (*text == '.')
		return parse_directive(parser, text, rest);
	if (strchr(text, '='))
		return refuse(parser, "literal loads are not allowed; build the value with mov and "
				      "movk");
	if (!add(parser, STATEMENT_CODE, text, 1))
		return false;
	return islower((uint8_t)*text) || refuse(parser, "expected a label or an instruction");
}

static bool parse_statement(struct parser *parser, char *text)
{
	for (;;) {
		text += strspn(text, BLANKS);
		char *end = text + strspn(text, NAME_CHARACTERS);
		char *colon = end + strspn(end, BLANKS);

		if (end == text || *colon != ':')
			break;
		*end = '\0';
		if (!add(parser, STATEMENT_LABEL, text, 0))
			return false;
		text = colon + 1;
	}
	for (size_t size = strlen(text); size && strchr(BLANKS, text[size - 1]);)
		text[--size] = '\0';
	return !*text || parse_body(parser, text);
}

static bool skip_block_comment(struct parser *parser, const char **text, uint32_t *lines)
{
	const char *end = strstr(*text + 2, "*/");

	if (!end)
		return refuse(parser, "this comment never ends");
	while (*text < end + 2) {
		const size_t size = line_break(*text);

		*lines += size > 0;
		*text += size ? size : 1;
	}
	return true;
}

// Copies a statement to `*copy` in lower case and without comments, and leaves `*text` at its end.
// `*lines` counts the line breaks inside it.
static bool take_statement(struct parser *parser, const char **text, char **copy, uint32_t *lines)
{
	bool at_start = true; // where '#' begins a comment, and not a number

	while (**text && **text != ';' && !line_break(*text)) {
		const char next = **text;

		if (strncmp(*text, "//", 2) == 0 || (at_start && next == '#')) {
			*text += strcspn(*text, "\r\n");
		} else if (strncmp(*text, "/*", 2) == 0) {
			if (!skip_block_comment(parser, text, lines))
				return false;
			*(*copy)++ = ' ';
		} else {
			at_start = next == ':' || (at_start && strchr(BLANKS, next));
			*(*copy)++ = (char)(next >= 'A' && next <= 'Z' ? next - 'A' + 'a' : next);
			++*text;
		}
	}
	*(*copy)++ = '\0';
	return true;
}

static bool parse_text(struct parser *parser, const char *text, char *copy)
{
	while (*text) {
		char *statement = copy;
		uint32_t lines = 0;

		if (!take_statement(parser, &text, &copy, &lines))
			return false;
		parser->line += lines;
		if (!parse_statement(parser, statement))
			return false;
		parser->line += line_break(text) > 0;
		text += *text == ';' ? 1 : line_break(text);
	}
	if (!parser->depth)
		return true;
	parser->line = parser->repeats[parser->depth - 1].line;
	return refuse(parser, "this .rept has no .endr");
}

struct script *script_parse(const struct source *source, struct error *error)
{
	struct script *script = calloc(1, sizeof(*script));
	struct parser parser = {.source = source, .script = script, .error = error, .line = 1};

	if (script)
		script->storage = malloc(strlen(source->text) + 1);
	if (script && script->storage ? parse_text(&parser, source->text, script->storage)
				      : fail_memory(error))
		return script;
	script_destroy(script);
	return NULL;
}

void script_destroy(struct script *script)
{
	if (script)
		free(script->storage);
	free(script);
}
