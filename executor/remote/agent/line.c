// SPDX-License-Identifier: GPL-2.0-or-later
#include "executor/remote/agent/line.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define STALL_MS 5000
#define CTRL_C 3
#define INTERRUPTS_TO_STOP 3 // one could be the rest of a frame

// A serial line does not close when its host dies. The rest of that host's frame must not be taken
// from the next host's greeting.
static bool resumes(struct line *line)
{
	struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};

	line->stalled = line->terminal && poll(&input, 1, STALL_MS) == 0;
	if (line->stalled)
		server_break(line->server, "a frame from the host broke off; check the link");
	return !line->stalled;
}

// Raw mode takes Ctrl-C away from a person who has started the agent by hand.
static bool asks_to_stop(struct line *line, const uint8_t *bytes, size_t size)
{
	if (!line->terminal || line->server->in_session)
		return false;
	for (size_t i = 0; i < size; i++)
		line->interrupts = bytes[i] == CTRL_C ? line->interrupts + 1 : 0;
	return line->interrupts >= INTERRUPTS_TO_STOP;
}

static bool line_read(struct link *link, void *data, size_t size)
{
	struct line *line = (struct line *)link;
	uint8_t *bytes = data;

	line->stalled = false;
	for (size_t done = 0; done < size;) {
		if (done && !resumes(line))
			return false;
		const ssize_t got = read(STDIN_FILENO, bytes + done, size - done);

		if (got <= 0 || asks_to_stop(line, bytes + done, (size_t)got))
			return false;
		done += (size_t)got;
	}
	return true;
}

static bool line_write(struct link *link, const void *data, size_t size)
{
	(void)link;
	return fwrite(data, 1, size, stdout) == size;
}

void line_open(struct line *line, struct server *server)
{
	*line = (struct line){.link = {line_read, line_write}, .server = server};
	setvbuf(stdout, NULL, _IONBF, 0);
	line->terminal = tcgetattr(STDIN_FILENO, &line->saved) == 0;
	if (!line->terminal)
		return;
	struct termios raw = line->saved;

	cfmakeraw(&raw);
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &raw);
	fputs("assay-agent is waiting for assay. Ctrl-C three times stops it.\r\n", stdout);
}

void line_close(const struct line *line)
{
	if (line->terminal)
		tcsetattr(STDIN_FILENO, TCSADRAIN, &line->saved);
}
