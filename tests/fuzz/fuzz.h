// SPDX-License-Identifier: GPL-2.0-or-later
// Each tests/fuzz/fuzz_NAME.c is a libFuzzer target, and corpus/NAME holds its seeds and every
// input that once crashed it. `make fuzz` runs the targets, and `make test` replays the corpus.
#ifndef ASSAY_TESTS_FUZZ_FUZZ_H
#define ASSAY_TESTS_FUZZ_FUZZ_H

#include <stddef.h>

#include "support/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Aborts with the message unless the claim holds.
void fuzz_require(bool claim, const char *format, ...) __attribute__((format(printf, 2, 3)));

// A refusal must be bad input, and its message must be safe to print.
void fuzz_require_refusal(const struct error *error);

// Writes a file in the current folder, which the caller of a target has made for it.
void fuzz_write(const char *name, const void *data, size_t size);

#endif
