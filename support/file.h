// SPDX-License-Identifier: GPL-2.0-or-later
// Whole files, in and out.
#ifndef ASSAY_SUPPORT_FILE_H
#define ASSAY_SUPPORT_FILE_H

#include <stddef.h>

#include "support/error.h"

// A file from a stranger's folder must be a regular file, and not a symbolic link to one.
enum file_trust {
	FILE_TRUSTED,
	FILE_UNTRUSTED,
};

struct bytes {
	char *data; // followed by a NUL; the caller frees it
	size_t size;
};

// Refuses a file of more than `limit` bytes.
bool file_read(const char *path, enum file_trust trust, size_t limit, struct bytes *bytes,
	       struct error *error);

// Creates or replaces a file. It does not sync: see file_replace().
bool file_write(const char *path, const void *data, size_t size, struct error *error);

// Replaces a file so that a crash leaves either the old contents or the new.
bool file_replace(const char *path, const void *data, size_t size, struct error *error);

#endif
