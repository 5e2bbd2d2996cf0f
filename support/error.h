// SPDX-License-Identifier: GPL-2.0-or-later
// How a module reports failure: it fills a struct error and returns false. Only the runner prints.
#ifndef ASSAY_SUPPORT_ERROR_H
#define ASSAY_SUPPORT_ERROR_H

#include <stdbool.h>
#include <stdint.h>

// The values are the command's exit statuses.
enum status {
	STATUS_OK = 0,
	STATUS_VIOLATION = 1,
	STATUS_BAD_INPUT = 2,
	STATUS_CANNOT_MEASURE = 3,
	STATUS_INTERNAL = 4,
	STATUS_INTERRUPTED = 130,
};

#define ERROR_NO_WORD 0xffffffffU

struct error {
	enum status status;
	uint32_t word;	    // the program's word at fault, so that the runner can quote its line
	char message[2048]; // the cause and what to do next, with no final newline
};

void error_set(struct error *error, enum status status, uint32_t word, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

// Puts "PREFIX: " before the message.
void error_prefix(struct error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

// These are expressions of value false, which static analysis can see: `return fail(error, ...)`.
#define fail_at(error, status, word, ...) (error_set(error, status, word, __VA_ARGS__), false)
#define fail(error, status, ...) fail_at(error, status, ERROR_NO_WORD, __VA_ARGS__)
#define fail_memory(error) fail(error, STATUS_INTERNAL, "out of memory")

#endif
