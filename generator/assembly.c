// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "generator/assembly_private.h"
#include "support/shipped.h"
#include "support/spelling.h"

#define QUOTE_BYTES 200
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool source_blame_line(const struct source *source, uint32_t line, struct error *error)
{
	const struct error cause = *error;
	const char *text = source->text;

	for (uint32_t i = 1; i < line && *text; i++) {
		text += strcspn(text, "\r\n");
		text += line_break(text);
	}
	text += strspn(text, " \t");
	error_set(error, cause.status, ERROR_NO_WORD, "%s:%u: %s\n    %.*s", source->path, line,
		  cause.message, (int)MIN(strcspn(text, "\r\n"), QUOTE_BYTES), text);
	spelling_disarm(error->message);
	return false;
}

void source_blame(const struct source *source, const struct program *program, struct error *error)
{
	const struct error cause = *error;
	char text[ISA_TEXT_BYTES];

	if (cause.word >= program->count)
		return;
	if (source && source->text) {
		source_blame_line(source, source->lines[cause.word], error);
		return;
	}
	listing_word(program, cause.word, text);
	error_set(error, cause.status, ERROR_NO_WORD, "%s%sword %u: %s\n    %s",
		  source ? source->path : "", source ? ": " : "", cause.word, cause.message, text);
}

void source_destroy(struct source *source)
{
	if (!source)
		return;
	free(source->path);
	free(source->text);
	free(source);
}

static bool names_sp(const struct isa_form *form, uint32_t word)
{
	for (size_t i = 0; i < ISA_MAX_OPERANDS; i++)
		if ((form->operands[i].role & (ISA_ROLE_NO_ZERO | ISA_ROLE_BASE)) &&
		    (word >> form->operands[i].lsb & 31) == 31)
			return true;
	return false;
}

// Why a word does not decode.
static const char *diagnose(uint32_t word)
{
	if ((word & 0x3b000000) == 0x18000000)
		return "literal loads are not allowed; build the value with mov and movk";
	for (const struct isa_form *form = isa_forms; form < isa_forms + isa_form_count; form++)
		if ((word & form->mask) == form->bits)
			return names_sp(form, word)
				       ? "this instruction uses sp, which is reserved"
				       : "this instruction is forbidden: its encoding is "
					 "unpredictable, or is not one that assay supports";
	return "this instruction is forbidden: it is not one that assay supports";
}

static bool check_word(const struct program *program, uint32_t index, struct error *error)
{
	struct insn insn;

	if (!isa_decode(program->words[index], &insn))
		return fail_at(error, STATUS_BAD_INPUT, index, "%s",
			       diagnose(program->words[index]));
	const char *broken = program_check_registers(program, index, &insn);
	const int64_t target = index + insn.imm / 4;

	if (broken)
		return fail_at(error, STATUS_BAD_INPUT, index, "this instruction %s", broken);
	if (is_direct_branch(&insn) && (target < 0 || target > program->count))
		return fail_at(error, STATUS_BAD_INPUT, index,
			       "this branch leaves the program; to end it, branch to " EXIT_LABEL);
	if (is_direct_branch(&insn) && is_inside_macro(program, (uint32_t)target))
		return fail_at(error, STATUS_BAD_INPUT, index,
			       "this branch goes into the middle of a measurement macro");
	return true;
}

static bool check_words(const struct program *program, struct error *error)
{
	for (uint32_t i = 0; i < program->count; i++)
		if (!check_word(program, i, error))
			return false;
	return true;
}

static bool assemble(struct source *source, struct program_template *template, struct error *error)
{
	struct script *script = script_parse(source, error);

	if (!script)
		return false;
	FILE *input = fdopen(memfd_create("source", MFD_CLOEXEC), "w+");
	bool ok = input && script_lay_out(script, source, input, template, error);

	if (!input || (ok && (fseek(input, 0, SEEK_SET) != 0 || ferror(input))))
		ok = fail(error, STATUS_BAD_INPUT, "%s: cannot write the assembler's input: %s",
			  source->path, strerror(errno));
	ok = ok && assembler_run(fileno(input), source, &template->skeleton, error);
	if (input)
		fclose(input);
	script_destroy(script);
	return ok;
}

static bool load_text(struct source *source, const struct bytes *file,
		      struct program_template *template, struct error *error)
{
	const size_t mark = strncmp(file->data, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;

	if (strlen(file->data) != file->size)
		return fail(error, STATUS_BAD_INPUT,
			    "%s: holds NUL bytes, as UTF-16 and machine code do; save assembly as "
			    "UTF-8, and end the name of bare words in .bin",
			    source->path);
	source->text = strdup(file->data + mark);
	return source->text ? assemble(source, template, error) : fail_memory(error);
}

static bool load_words(const char *path, const struct bytes *file, struct program *program,
		       struct error *error)
{
	if (file->size > sizeof(program->words))
		return fail(error, STATUS_BAD_INPUT,
			    "%s: the program is longer than the limit of %d instructions", path,
			    PROGRAM_MAX_WORDS);
	if (file->size == 0 || file->size % sizeof(program->words[0]))
		return fail(error, STATUS_BAD_INPUT,
			    "%s: truncated: %zu bytes, and a program is one or more 4-byte words",
			    path, file->size);
	program->count = (uint32_t)(file->size / sizeof(program->words[0]));
	memcpy(program->words, file->data, file->size);
	return true;
}

static bool is_binary(const char *path)
{
	const char *extension = strrchr(path, '.');

	return extension && strcasecmp(extension, ".bin") == 0;
}

// Frees `file`. Returns NULL on failure.
static struct source *load(const char *path, struct bytes file, struct program_template *template,
			   struct error *error)
{
	struct source *source = calloc(1, sizeof(*source));
	bool ok = (source && (source->path = strdup(path))) || fail_memory(error);

	program_clear(&template->skeleton);
	template->hole_count = 0;
	ok = ok && (is_binary(path) ? load_words(path, &file, &template->skeleton, error)
				    : load_text(source, &file, template, error));
	free(file.data);
	if (ok && check_words(&template->skeleton, error))
		return source;
	source_blame(source, &template->skeleton, error);
	source_destroy(source);
	return NULL;
}

bool assembly_load(const char *path, enum file_trust trust, struct program *program,
		   struct source **source, struct error *error)
{
	struct program_template template;
	struct bytes file;
	struct source *loaded = file_read(path, trust, ASSEMBLY_MAX_BYTES, &file, error)
					? load(path, file, &template, error)
					: NULL;
	const bool ok = loaded && !template.hole_count;

	if (loaded && template.hole_count) {
		error_set(error, STATUS_BAD_INPUT, template.holes[0].word,
			  "a file with a hole is a template; give it with --template");
		source_blame(loaded, &template.skeleton, error);
	}
	if (ok)
		memcpy(program, &template.skeleton, program_bytes(&template.skeleton));
	if (source)
		*source = ok ? loaded : NULL;
	if (!source || !ok)
		source_destroy(loaded);
	return ok;
}

bool assembly_load_template(const char *path, struct program_template *template,
			    struct error *error)
{
	struct bytes file;

	if (!shipped_read(SHIPPED_TEMPLATES, path, ASSEMBLY_MAX_BYTES, &file, error))
		return false;
	struct source *source = load(path, file, template, error);
	const bool ok = source != NULL;

	source_destroy(source);
	return ok;
}
