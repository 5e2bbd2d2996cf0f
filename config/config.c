// SPDX-License-Identifier: GPL-2.0-or-later
#include "config/config.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "config/schema.h"
#include "support/shipped.h"

#define INPUT_REGISTERS ((ISA_X(REG_INPUTS) - 1) | (ISA_V(8) - ISA_V(0)))

// Where a key got its value.
struct provenance {
	uint32_t order; // 0 for a default; later values have higher numbers
	bool by_user;
	char place[DOCUMENT_PLACE_BYTES];
};

struct config {
	struct values values;
	struct notices notices;
	uint32_t assignments;
	struct provenance provenance[SCHEMA_MAX_KEYS];
};

// One call of config_load().
struct load {
	struct config *config;
	const char *include_dir;
	enum config_origin origin;
	struct error *error;
	uint32_t files;
	uint32_t depth;
	const char *chain[CONFIG_MAX_INCLUDE_DEPTH + 1]; // the open files, outermost first
};

struct config *config_create(void)
{
	struct config *config = calloc(1, sizeof(*config));
	struct error error;

	if (!config)
		return NULL;
#ifdef __aarch64__
	config->values.settings.executor.kind = EXECUTOR_KERNEL;
#endif
	if (keys_reset(config_keys, &config->values, &error))
		return config;
	config_destroy(config);
	return NULL;
}

void config_destroy(struct config *config)
{
	if (!config)
		return;
	notices_clear(&config->notices);
	command_clear(&config->values.command);
	free(config);
}

static bool set_key(struct config *config, struct document *document, const yaml_node_t *name,
		    const yaml_node_t *value)
{
	const char *text = node_text(name);

	if (text && strncmp(text, "x86_", 4) == 0) {
		document_notice(document, name, "%.80s makes no difference: the target is AArch64",
				text);
		return true;
	}
	const struct key *key = key_read_named(document, config_keys, name, value, &config->values);

	if (!key)
		return false;
	struct provenance *provenance = &config->provenance[key - config_keys];

	provenance->order = ++config->assignments;
	provenance->by_user |= document->origin == CONFIG_USER;
	document_place(document, name, provenance->place);
	return true;
}

static bool load_file(struct load *load, const char *path, struct document *includer,
		      const yaml_node_t *node);

// Looks beside the including file, then in the include folder, then among the shipped campaigns.
static char *find_include(const struct load *load, const struct document *document,
			  const char *name)
{
	char *beside = document_relative(document, name);
	char *other = NULL;

	if (!beside || access(beside, F_OK) == 0)
		return beside;
	if (load->include_dir && asprintf(&other, "%s/%s", load->include_dir, name) < 0)
		other = NULL;
	if (!other || access(other, F_OK) != 0) {
		free(other);
		other = shipped_find(SHIPPED_CAMPAIGNS, name) ? strdup(name) : NULL;
	}
	if (!other)
		return beside;
	free(beside);
	return other;
}

static bool same_file(const char *a, const char *b)
{
	char real_a[PATH_MAX];
	char real_b[PATH_MAX];

	return realpath(a, real_a) && realpath(b, real_b) && strcmp(real_a, real_b) == 0;
}

static bool check_include(const struct load *load, const char *path, struct error *error)
{
	for (uint32_t first = 0; first < load->depth; first++) {
		if (!same_file(load->chain[first], path))
			continue;
		error_set(error, STATUS_BAD_INPUT, ERROR_NO_WORD, "%s", path);
		for (uint32_t i = load->depth; i-- > first;) {
			const struct error rest = *error;

			error_set(error, STATUS_BAD_INPUT, ERROR_NO_WORD, "%s%s -> %s",
				  i == first ? "include cycle: " : "", load->chain[i],
				  rest.message);
		}
		return false;
	}
	if (load->depth > CONFIG_MAX_INCLUDE_DEPTH)
		return fail(error, STATUS_BAD_INPUT, "the include depth is past the limit of %d",
			    CONFIG_MAX_INCLUDE_DEPTH);
	if (load->files > CONFIG_MAX_INCLUDES)
		return fail(error, STATUS_BAD_INPUT, "more includes than the limit of %d",
			    CONFIG_MAX_INCLUDES);
	return true;
}

static bool include(struct load *load, struct document *document, const yaml_node_t *node)
{
	if (load->origin == CONFIG_FINDING)
		return document_fail(document, node,
				     "a finding may not !include other files; copy their keys into "
				     "this one");
	if (node_is_null(node) || !node_text(node))
		return document_fail(document, node, "!include needs the name of one file");
	char *path = find_include(load, document, node_text(node));

	if (!path)
		return fail_memory(load->error);
	const bool ok = check_include(load, path, load->error)
				? load_file(load, path, document, node)
				: document_blame(document, node, "!include");

	free(path);
	return ok;
}

// Revizor also takes numbered keys, which keep other YAML tools from dropping repeats.
static bool is_include_key(const yaml_node_t *name)
{
	const char *text = node_text(name);

	return text && (strcmp(text, "file") == 0 || strncmp(text, "file_", 5) == 0);
}

// The includes come first wherever they stand, so that the including file wins.
static bool load_map(struct load *load, struct document *document, const yaml_node_t *map)
{
	const yaml_node_pair_t *const first = map->data.mapping.pairs.start;
	const yaml_node_pair_t *const end = map->data.mapping.pairs.top;

	for (const yaml_node_pair_t *pair = first; pair < end; pair++) {
		const yaml_node_t *value = document_node(document, pair->value);

		if (!is_include_key(document_node(document, pair->key)))
			continue;
		if (!node_is_include(value))
			return document_fail(document, value, "expected `file: !include NAME`");
		if (!include(load, document, value))
			return false;
	}
	for (const yaml_node_pair_t *pair = first; pair < end; pair++) {
		const yaml_node_t *name = document_node(document, pair->key);

		if (!is_include_key(name) && !pair_is_repeated(document, map, pair) &&
		    !set_key(load->config, document, name, document_node(document, pair->value)))
			return false;
	}
	return true;
}

static bool load_root(struct load *load, struct document *document)
{
	const yaml_node_t *root = document_root(document);

	if (node_is_null(root)) {
		document_notice(document, NULL, "the file holds no keys");
		return true;
	}
	if (root->type != YAML_MAPPING_NODE)
		return document_fail(
			document, root,
			"expected lines of `key: value`, with a space after the colon");
	if (root->data.mapping.pairs.top - root->data.mapping.pairs.start > CONFIG_MAX_KEYS)
		return document_fail(document, root, "more keys than the limit of %d",
				     CONFIG_MAX_KEYS);
	load->chain[load->depth++] = document->name;
	const bool ok = load_map(load, document, root);

	load->depth--;
	return ok;
}

static bool read_text(const struct load *load, const char *path, struct bytes *text)
{
	if (load->origin == CONFIG_FINDING)
		return file_read(path, FILE_UNTRUSTED, DOCUMENT_MAX_BYTES, text, load->error);
	return shipped_read(SHIPPED_CAMPAIGNS, path, DOCUMENT_MAX_BYTES, text, load->error);
}

// `includer` is NULL for the outermost file.
static bool load_file(struct load *load, const char *path, struct document *includer,
		      const yaml_node_t *node)
{
	struct document document = {.name = path,
				    .is_file = true,
				    .origin = load->origin,
				    .notices = &load->config->notices,
				    .error = load->error};
	struct bytes text;

	load->files++;
	if (!read_text(load, path, &text))
		return includer && document_blame(includer, node, "!include");
	bool ok = document_parse(&document, text.data, text.size);

	free(text.data);
	if (!ok)
		return false;
	ok = load_root(load, &document);
	document_free(&document);
	return ok;
}

bool config_load(struct config *config, const char *path, const char *include_dir,
		 enum config_origin origin, struct error *error)
{
	struct load load = {
		.config = config, .include_dir = include_dir, .origin = origin, .error = error};

	return load_file(&load, path, NULL, NULL);
}

bool config_assign(struct config *config, const char *assignment, struct error *error)
{
	struct document document = {.name = "--set", .notices = &config->notices, .error = error};
	const char *equals = strchr(assignment, '=');
	char name[128];
	const yaml_node_t key = {.type = YAML_SCALAR_NODE,
				 .data.scalar.value = (yaml_char_t *)name};

	if (!equals)
		return document_fail(&document, NULL, "expected KEY=VALUE, not '%.80s'",
				     assignment);
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(assignment, " ="), assignment);
	if (!document_parse(&document, equals + 1, strlen(equals + 1))) {
		error_prefix(error, "%s", name);
		return false;
	}
	const bool ok = set_key(config, &document, &key, document_root(&document));

	document_free(&document);
	return ok;
}

static const struct provenance *provenance_of(const struct config *config, const char *name)
{
	const struct key *key = key_find(config_keys, name, strlen(name));

	return key ? &config->provenance[key - config_keys] : NULL;
}

// Points the error at whichever of two keys was given last.
static bool blame_keys(const struct config *config, const char *a, const char *b,
		       struct error *error)
{
	const struct provenance *first = provenance_of(config, a);
	const struct provenance *second = provenance_of(config, b);

	error_prefix(error, "%s", (first->order > second->order ? first : second)->place);
	return false;
}

static uint64_t number_of(const struct config *config, const char *name)
{
	const struct key *key = key_find(config_keys, name, strlen(name));

	return field_load(key, (const char *)&config->values + key->offset);
}

static bool check_order(const struct config *config, const char *low, const char *high,
			struct error *error)
{
	if (number_of(config, low) <= number_of(config, high))
		return true;
	error_set(error, STATUS_BAD_INPUT, ERROR_NO_WORD,
		  "%s (%" PRIu64 ") is above %s (%" PRIu64 ")", low, number_of(config, low), high,
		  number_of(config, high));
	return blame_keys(config, low, high, error);
}

// `other` is a second key that has a part in the problem, or `name` again.
static bool require(const struct config *config, bool holds, const char *name, const char *other,
		    const char *problem, struct error *error)
{
	if (holds)
		return true;
	error_set(error, STATUS_BAD_INPUT, ERROR_NO_WORD, "%s: %s", name, problem);
	return blame_keys(config, name, other, error);
}

static bool is_geometry(const struct cache_geometry *l1d)
{
	if (!l1d->size_kib && !l1d->ways && !l1d->line)
		return true;
	const uint32_t set_bytes = l1d->ways * l1d->line;

	return set_bytes && l1d->size_kib * 1024 % set_bytes == 0 &&
	       __builtin_popcount(l1d->size_kib * 1024 / l1d->ways) == 1;
}

static bool check_settings(const struct config *config, const struct settings *settings,
			   struct error *error)
{
	const struct executor_options *executor = &settings->executor;

	if (!sim_profile_check(&executor->profile, error)) {
		error_prefix(error, "executor_cpu_profile");
		return blame_keys(config, "executor_cpu_profile", "executor_cpu_profile", error);
	}
	return check_order(config, "model_min_nesting", "model_max_nesting", error) &&
	       check_order(config, "min_bb_per_function", "max_bb_per_function", error) &&
	       check_order(config, "min_successors_per_bb", "max_successors_per_bb", error) &&
	       require(config, settings->generator.registers & (ISA_FLAGS - 1),
		       "register_blocklist", "register_allowlist",
		       "no general register is left for data", error) &&
	       require(config, is_geometry(&executor->l1d), "executor_l1d", "executor_l1d",
		       "needs size_kib, ways and line, which must give a power of two of sets",
		       error) &&
	       require(config, executor->kind != EXECUTOR_REMOTE || executor->command, "executor",
		       "executor_command",
		       "remote needs executor_command, such as [ssh, board, assay-agent]", error);
}

static uint32_t page_faults(uint32_t page)
{
	return (page & PAGE_ABSENT ? FAULT_TRANSLATION : 0) |
	       (page & PAGE_READ_ONLY ? FAULT_PERMISSION : 0) |
	       (page & PAGE_NOT_ACCESSED ? FAULT_ACCESS_FLAG : 0);
}

static bool is_used(const struct config *config, const struct key *key)
{
	return !key->executors || (key->executors >> config->values.settings.executor.kind & 1);
}

// A user who gives executor_command and forgets `executor: remote` must hear of it.
static void notice_unused(struct config *config)
{
	for (const struct key *key = config_keys; key->name; key++) {
		const struct provenance *provenance = &config->provenance[key - config_keys];

		if (provenance->by_user && !is_used(config, key))
			notices_add(&config->notices,
				    "%s: %s makes no difference: the executor is %s",
				    provenance->place, key->name,
				    executor_kind_names[config->values.settings.executor.kind]);
	}
}

bool config_resolve(struct config *config, struct settings *settings, struct error *error)
{
	const struct values *values = &config->values;
	struct generator_options *generator = &settings->generator;

	*settings = values->settings;
	for (size_t i = 0; i < COUNT_OF(generator->blocked.bits); i++)
		generator->blocked.bits[i] |= values->appended.bits[i];
	generator->registers =
		(INPUT_REGISTERS & ~values->blocked_registers) | values->allowed_registers;
	generator->faults = (values->allowed_faults & ~values->blocked_faults) |
			    page_faults(settings->executor.page);
	settings->executor.faults = generator->faults;
	settings->executor.command = values->command.count ? values->command.words : NULL;
	settings->analyzer.sample_size_count = values->sample_sizes.count;
	memcpy(settings->analyzer.sample_sizes, values->sample_sizes.sizes,
	       sizeof(settings->analyzer.sample_sizes));
	notice_unused(config);
	return check_settings(config, settings, error);
}

bool config_given(const struct config *config, const char *key)
{
	const struct provenance *provenance = provenance_of(config, key);

	return provenance && provenance->by_user;
}

const char *config_notice(const struct config *config, size_t index)
{
	return index < config->notices.count ? config->notices.lines[index] : NULL;
}

const struct values *config_values(const struct config *config)
{
	return &config->values;
}

bool config_write(const struct config *config, enum config_origin origin, FILE *stream,
		  struct error *error)
{
	for (const struct key *key = config_keys; key->name; key++) {
		if (!key_is_written(key) || !is_used(config, key) ||
		    (origin == CONFIG_FINDING && (key->flags & KEY_LOCAL)))
			continue;
		key_write(key, &config->values, stream);
		fputc('\n', stream);
	}
	return !ferror(stream) ||
	       fail(error, STATUS_BAD_INPUT, "cannot write the config: %s", strerror(errno));
}
