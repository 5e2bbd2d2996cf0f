// SPDX-License-Identifier: GPL-2.0-or-later
// Programs as text: loading users' files, and listings that load again.
#ifndef ASSAY_GENERATOR_ASSEMBLY_H
#define ASSAY_GENERATOR_ASSEMBLY_H

#include <stdio.h>

#include "generator/generator.h"
#include "support/file.h"

#define ASSEMBLY_MAX_BYTES 2097152

// A loaded file's text, and the line of each word.
struct source;

// Loads GNU assembly in Revizor's dialect or, if the name ends in ".bin", bare words. `source` may
// be NULL.
bool assembly_load(const char *path, enum file_trust trust, struct program *program,
		   struct source **source, struct error *error);

// The same with holes. `path` may also name a shipped template.
bool assembly_load_template(const char *path, struct program_template *template,
			    struct error *error);

// If error->word is set, adds the file, the line number and the line to the message, and clears it.
// With a NULL `source` it quotes the listing instead.
void source_blame(const struct source *source, const struct program *program, struct error *error);
void source_destroy(struct source *source);

// Writes a listing that assembly_load() turns into the same program. `notes`, if not NULL, has a
// comment or NULL for each word.
bool assembly_write(FILE *stream, const struct program *program, const char *const *notes,
		    struct error *error);

// One line of a listing: an instruction, or a label if `word` is PROGRAM_NONE.
struct listing_line {
	uint32_t word;
	char text[ISA_TEXT_BYTES];
};

// The lines that assembly_write() prints. The caller frees them.
struct listing_line *assembly_listing(const struct program *program, size_t *count,
				      struct error *error);

#endif
