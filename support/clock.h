// SPDX-License-Identifier: GPL-2.0-or-later
#ifndef ASSAY_SUPPORT_CLOCK_H
#define ASSAY_SUPPORT_CLOCK_H

#include <time.h>

static inline double clock_seconds(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

#endif
