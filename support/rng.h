// SPDX-License-Identifier: GPL-2.0-or-later
// The seeded random generator (SplitMix64). It is ours, so that seeds outlive library versions.
#ifndef ASSAY_SUPPORT_RNG_H
#define ASSAY_SUPPORT_RNG_H

#include <stdbool.h>
#include <stdint.h>

struct rng {
	uint64_t state;
};

static inline uint64_t rng_next(struct rng *rng)
{
	uint64_t z = rng->state += 0x9e3779b97f4a7c15ULL;

	z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ (z >> 27)) * 0x94d049bb133111ebULL;
	return z ^ (z >> 31);
}

// An independent seed for the `index`th user of `seed`.
static inline uint64_t rng_derive(uint64_t seed, uint64_t index)
{
	struct rng rng = {seed};

	rng.state = rng_next(&rng) ^ index;
	return rng_next(&rng);
}

// A number from 0 to bound - 1.
static inline uint32_t rng_below(struct rng *rng, uint32_t bound)
{
	return (uint32_t)(((rng_next(rng) >> 32) * bound) >> 32);
}

static inline bool rng_chance(struct rng *rng, double probability)
{
	return (double)(rng_next(rng) >> 11) * 0x1p-53 < probability;
}

#endif
