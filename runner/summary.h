// SPDX-License-Identifier: GPL-2.0-or-later
// What a campaign has done so far, for people and as JSON.
#ifndef ASSAY_RUNNER_SUMMARY_H
#define ASSAY_RUNNER_SUMMARY_H

#include <jansson.h>

#include "support/error.h"

// True for a folder that `fuzz` or `merge` keeps results in. It suits folder_search().
bool summary_present(const char *folder);

// The object that `fuzz --json` prints, for such a folder. docs/commands.md lists its members.
json_t *summary_read(const char *folder, struct error *error);

#endif
