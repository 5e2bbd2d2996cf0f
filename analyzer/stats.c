// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyzer/stats.h"

#include <math.h>

static double log_gamma(double x)
{
	int sign;

	return lgamma_r(x, &sign);
}

// The likelihood ratio of a coin with a Beta(1/2, 1/2) bias against a fair one. Under the fair coin
// it is a martingale of mean 1, so Ville's inequality bounds its maximum over all looks.
double stats_log_evidence(struct signs signs)
{
	const double a = signs.higher[0];
	const double b = signs.higher[1];

	return (a + b) * M_LN2 + log_gamma(a + 0.5) + log_gamma(b + 0.5) - log_gamma(a + b + 1) -
	       log(M_PI);
}

double stats_p_value(struct signs signs, uint32_t lines)
{
	return fmin(1, lines * exp(-stats_log_evidence(signs)));
}

double stats_detectable(uint32_t passes)
{
	double low = 0;
	double high = 1;

	while (high - low > 1e-6) {
		const double chance = (low + high) / 2;
		const double at_most_once =
			pow(1 - chance, passes - 1) * (1 + (passes - 1) * chance);

		*(at_most_once > 0.05 ? &low : &high) = chance;
	}
	return high;
}
