// SPDX-License-Identifier: GPL-2.0-or-later
// The part of the C library that the image uses. Copies go in wide steps, because each input is
// staged with them and a simulator charges by the instruction.
#include "isa/types.h"

typedef uint8_t chunk __attribute__((vector_size(16), aligned(1), may_alias));

#define STEP (4 * sizeof(chunk))

void *memcpy(void *restrict target, const void *restrict source, size_t size)
{
	const uint8_t *from = source;
	uint8_t *to = target;

	for (; size >= STEP; size -= STEP, to += STEP, from += STEP) {
		const chunk *in = (const chunk *)from;
		const chunk a = in[0], b = in[1], c = in[2], d = in[3];
		chunk *out = (chunk *)to;

		out[0] = a, out[1] = b, out[2] = c, out[3] = d;
	}
	for (; size >= 8; size -= 8, to += 8, from += 8)
		__builtin_memcpy(to, from, 8);
	while (size--)
		*to++ = *from++;
	return target;
}

void *memset(void *target, int byte, size_t size)
{
	const chunk fill = (chunk){0} + (uint8_t)byte;
	uint8_t *to = target;

	for (; size >= STEP; size -= STEP, to += STEP) {
		chunk *out = (chunk *)to;

		out[0] = out[1] = out[2] = out[3] = fill;
	}
	while (size--)
		*to++ = (uint8_t)byte;
	return target;
}

void *memmove(void *target, const void *source, size_t size)
{
	const uint8_t *from = source;
	uint8_t *to = target;

	for (size_t i = 0; i < size; i++) {
		const size_t at = to < from ? i : size - 1 - i;

		to[at] = from[at];
	}
	return target;
}

int memcmp(const void *first, const void *second, size_t size)
{
	const uint8_t *a = first, *b = second;

	for (size_t i = 0; i < size; i++)
		if (a[i] != b[i])
			return a[i] - b[i];
	return 0;
}

size_t strlen(const char *text)
{
	size_t length = 0;

	while (text[length])
		length++;
	return length;
}

char *strcpy(char *restrict target, const char *restrict source)
{
	return memcpy(target, source, strlen(source) + 1);
}
