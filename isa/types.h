// SPDX-License-Identifier: GPL-2.0-or-later
// Fixed-width types and memory routines for code that also builds into the kernel and bare metal.
#ifndef ASSAY_ISA_TYPES_H
#define ASSAY_ISA_TYPES_H

#ifdef __KERNEL__
#include <linux/stddef.h>
#include <linux/string.h>
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
