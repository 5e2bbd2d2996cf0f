// SPDX-License-Identifier: GPL-2.0-or-later
// The agent's link: its standard input and output, which may be a serial line or a terminal.
#ifndef ASSAY_EXECUTOR_REMOTE_AGENT_LINE_H
#define ASSAY_EXECUTOR_REMOTE_AGENT_LINE_H

#include <termios.h>

#include "executor/remote/server.h"

struct line {
	struct link link;
	struct server *server;
	bool terminal;
	bool stalled; // the last read gave up in the middle of a frame, but the line is still there
	uint32_t interrupts; // Ctrl-C bytes in a row, outside a session
	struct termios saved;
};

// A terminal is in raw mode from line_open() to line_close().
void line_open(struct line *line, struct server *server);
void line_close(const struct line *line);

#endif
