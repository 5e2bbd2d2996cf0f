// SPDX-License-Identifier: GPL-2.0-or-later
#include "runner/command.h"

#include "isa/types.h"

extern const struct command command_fuzz __attribute__((weak));
extern const struct command command_tfuzz __attribute__((weak));
extern const struct command command_reproduce __attribute__((weak));
extern const struct command command_replay __attribute__((weak));
extern const struct command command_minimize __attribute__((weak));
extern const struct command command_explain __attribute__((weak));
extern const struct command command_survey __attribute__((weak));
extern const struct command command_report __attribute__((weak));
extern const struct command command_status __attribute__((weak));
extern const struct command command_merge __attribute__((weak));
extern const struct command command_trace __attribute__((weak));
extern const struct command command_generate __attribute__((weak));
extern const struct command command_analyse __attribute__((weak));
extern const struct command command_stat __attribute__((weak));
extern const struct command command_doctor __attribute__((weak));
extern const struct command command_config __attribute__((weak));

static const struct command *const commands[] = {
	&command_fuzz,	   &command_tfuzz,   &command_reproduce, &command_replay,
	&command_minimize, &command_explain, &command_survey,	 &command_report,
	&command_status,   &command_merge,   &command_trace,	 &command_generate,
	&command_analyse,  &command_stat,    &command_doctor,	 &command_config,
};

const struct command *command_at(uint32_t index)
{
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (commands[i] && index-- == 0)
			return commands[i];
	return NULL;
}
