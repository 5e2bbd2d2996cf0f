// SPDX-License-Identifier: GPL-2.0-or-later
// YAML text as libyaml's tree, within limits, and errors that point into it.
#ifndef ASSAY_CONFIG_DOCUMENT_H
#define ASSAY_CONFIG_DOCUMENT_H

#include <yaml.h>

#include "config/config.h"
#include "support/file.h"

#define DOCUMENT_MAX_BYTES 131072
#define DOCUMENT_MAX_DEPTH 16
#define DOCUMENT_MAX_ALIASES 32 // and as many anchors
#define DOCUMENT_PLACE_BYTES 512
#define DOCUMENT_MAX_NOTICES 128

struct notices {
	size_t count;
	char *lines[DOCUMENT_MAX_NOTICES];
};

// Drops a line that it already has, because a file may be included twice.
void notices_add(struct notices *notices, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void notices_clear(struct notices *notices);

// Fill the fields above `tree`, then call document_parse().
struct document {
	const char *name; // for messages
	bool is_file;	  // `name` is a path; otherwise the text has no lines worth naming
	enum config_origin origin;
	struct notices *notices;
	struct error *error;
	yaml_document_t tree;
};

// A NUL follows `text`. After a success, document_free() must follow.
bool document_parse(struct document *document, const char *text, size_t size);
void document_free(struct document *document);

const yaml_node_t *document_root(struct document *document); // NULL if there is no text
const yaml_node_t *document_node(struct document *document, int id);

// Writes "FILE:LINE". `node` may be NULL.
void document_place(const struct document *document, const yaml_node_t *node,
		    char place[DOCUMENT_PLACE_BYTES]);

// The path `name` as seen from the document's folder. The caller frees it.
char *document_relative(const struct document *document, const char *name);

void document_error(const struct document *document, const yaml_node_t *node, const char *format,
		    ...) __attribute__((format(printf, 3, 4)));
#define document_fail(...) (document_error(__VA_ARGS__), false)

// Puts the node's place and `subject` before the error that is already set. Returns false.
bool document_blame(const struct document *document, const yaml_node_t *node, const char *subject);

void document_notice(const struct document *document, const yaml_node_t *node, const char *format,
		     ...) __attribute__((format(printf, 3, 4)));

bool node_is_null(const yaml_node_t *node);
bool node_is_include(const yaml_node_t *node);
const char *node_text(const yaml_node_t *node); // NULL for a list or a map

#endif
