// SPDX-License-Identifier: GPL-2.0-or-later
// Files that live in memory until the test ends.
#ifndef ASSAY_TESTS_UNIT_TEXT_FILE_H
#define ASSAY_TESTS_UNIT_TEXT_FILE_H

#include <stddef.h>

#include "support/error.h"

struct text_file {
	char path[32];
};

struct text_file text_file_of(const void *data, size_t size);
struct text_file text_file(const char *text);

// `head`, then `count` copies of `part`, then `tail`. The caller frees it.
char *text_repeated(const char *head, const char *part, size_t count, const char *tail);

// Asserts that the error is bad input, and that its message holds `cause`.
void assert_bad_input(const struct error *error, const char *cause);

#endif
