// SPDX-License-Identifier: GPL-2.0-or-later
// The input is a config. If it loads, what config_write() makes of it must load to the same values.
#include <stdlib.h>
#include <string.h>

#include "config/config.h"
#include "support/file.h"
#include "tests/fuzz/fuzz.h"

// Returns the resolved config as text, or no data if it is refused.
static struct bytes resolve(const char *path, enum config_origin origin, const char *assignment,
			    struct error *error)
{
	struct config *config = config_create();
	struct settings settings;
	struct bytes text = {0};

	if ((!path || config_load(config, path, NULL, origin, error)) &&
	    (!assignment || config_assign(config, assignment, error)) &&
	    config_resolve(config, &settings, error)) {
		FILE *stream = open_memstream(&text.data, &text.size);

		fuzz_require(config_write(config, CONFIG_USER, stream, error), "cannot write");
		fclose(stream);
		fuzz_require(origin == CONFIG_USER || !settings.executor.command,
			     "a finding supplied a command");
	}
	config_destroy(config);
	return text;
}

static void check(const char *path, enum config_origin origin, const char *assignment)
{
	struct error error;
	const struct bytes first = resolve(path, origin, assignment, &error);

	if (!first.data) {
		fuzz_require_refusal(&error);
		return;
	}
	fuzz_write("written.yaml", first.data, first.size);
	const struct bytes second = resolve("written.yaml", CONFIG_USER, NULL, &error);

	fuzz_require(second.data, "a written config does not load: %s", error.message);
	fuzz_require(second.data && strcmp(first.data, second.data) == 0,
		     "a written config reads differently");
	free(first.data);
	free(second.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	// A user's config may name any file. This keeps the fuzzer's to its own folder.
	const bool local = !memchr(data, '/', size) && !memchr(data, '\\', size);
	char *line = strndup((const char *)data, size);

	fuzz_write("input.yaml", data, size);
	fuzz_write("written.yaml", "", 0);
	if (local && line[strcspn(line, "=:")] == '=')
		check(NULL, CONFIG_USER, line);
	else
		check("input.yaml", local ? CONFIG_USER : CONFIG_FINDING, NULL);
	free(line);
	return 0;
}
