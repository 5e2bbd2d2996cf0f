// SPDX-License-Identifier: GPL-2.0-or-later
// Stands in for libFuzzer: gives each named file to the target once.
#include <stdio.h>
#include <stdlib.h>

#include "support/file.h"
#include "tests/fuzz/fuzz.h"

#define MAX_BYTES (1 << 20)

int main(int argc, char **argv)
{
	struct error error;
	struct bytes input;

	fuzz_require(argc > 1, "usage: %s FILE...", argv[0]);
	for (int i = 1; i < argc; i++) {
		fprintf(stderr, "%s\n", argv[i]);
		fuzz_require(file_read(argv[i], FILE_TRUSTED, MAX_BYTES, &input, &error), "%s",
			     error.message);
		LLVMFuzzerTestOneInput((const uint8_t *)input.data, input.size);
		free(input.data);
	}
	return EXIT_SUCCESS;
}
