// SPDX-License-Identifier: GPL-2.0-or-later
#include "analyzer/screen.h"

#include <stdlib.h>

#define MIN_MARGIN 2	 // noise seldom hits one line of one pair twice, in the same direction
#define MIN_LOADS 16	 // fewer architectural loads than this do not prove a dead channel
#define PRUNE_PASSES 2	 // between two prunings
#define PRUNE_ROUNDS 6	 // on a noisy channel, before any confirmation
#define FRESH_PASSES 3	 // more in new orders, where differences fade
#define BURST_LINES 12	 // a pair that differs in more has met a burst of noise
#define CHEAP_SUSPECTS 2 // so few are confirmed at once, however noisy the channel

// One pair's differences so far.
struct tally {
	struct line_set seen; // the lines for which `higher` is valid
	uint16_t higher[SANDBOX_LINES][2];
};

// What the passes showed about the channel itself.
struct health {
	uint32_t samples;
	uint32_t dropped;
	uint32_t loads; // architectural loads, by the model
	uint32_t loads_seen;
	uint32_t faulted; // an input whose fault the model does not share, or PROGRAM_NONE
	bool surplus;	  // a line was touched that no architectural access explains
};

static uint32_t cell(const struct plan *plan, uint32_t row, uint32_t column)
{
	return plan->cells[row * plan->columns + column];
}

static bool compares(const struct plan *plan, uint32_t row, uint32_t column)
{
	return cell(plan, row, column) != cell(plan, 0, column);
}

static void shuffle_places(struct screen *screen)
{
	for (uint32_t end = screen->classes->plan.columns; end > 1; end--) {
		const uint32_t other = rng_below(&screen->analyzer->rng, end);
		const uint32_t moved = screen->places[end - 1];

		screen->places[end - 1] = screen->places[other];
		screen->places[other] = moved;
	}
}

// Where a cell stands in a pass.
static uint32_t place(const struct screen *screen, uint32_t row, uint32_t column)
{
	return row * screen->classes->plan.columns + screen->places[column];
}

// Runs every row `passes` times, after `warmups` runs from the end of the last row.
static bool run_batch(struct screen *screen, uint32_t warmups, uint32_t passes, struct error *error)
{
	struct analyzer *analyzer = screen->analyzer;
	const struct test_case *test_case = &screen->classes->test_case;
	const struct plan *plan = &screen->classes->plan;
	const uint32_t cells = plan->rows * plan->columns, runs = warmups + passes * cells;
	const struct input **inputs =
		rig_reserve(&analyzer->pointers, test_case->input_count, sizeof(void *), error);
	uint32_t *order = rig_reserve(&analyzer->order, runs, sizeof(*order), error);
	struct sample *samples = rig_reserve(&analyzer->samples, runs, sizeof(*samples), error);

	if (!inputs || !order || !samples)
		return false;
	for (uint32_t i = 0; i < test_case->input_count; i++)
		inputs[i] = &test_case->inputs[i];
	for (uint32_t row = 0; row < plan->rows; row++)
		for (uint32_t column = 0; column < plan->columns; column++)
			order[warmups + place(screen, row, column)] = cell(plan, row, column);
	for (uint32_t i = warmups + cells; i < runs; i++)
		order[i] = order[i - cells];
	for (uint32_t i = warmups; i-- > 0;)
		order[i] = order[i + cells] | RUN_UNPROBED;
	struct batch batch = {
		.program = test_case->program,
		.inputs = inputs,
		.seeds = test_case->seeds,
		.input_count = test_case->input_count,
		.order = order,
		.run_count = runs,
		.samples = samples,
	};

	screen->samples = samples;
	return rig_run(analyzer, &batch, error);
}

// Where another pass in the same order is sure to follow, both go in one batch: each batch costs a
// round trip to the executor, and a copy of the inputs.
static bool run_pass(struct screen *screen, uint32_t warmups, bool followed, struct error *error)
{
	const struct plan *plan = &screen->classes->plan;

	screen->passes++;
	if (screen->ahead) {
		screen->ahead = false;
		screen->samples += plan->rows * plan->columns;
		return true;
	}
	if (screen->fading)
		shuffle_places(screen);
	screen->ahead = followed && !screen->fading;
	return run_batch(screen, warmups, 1U + screen->ahead, error);
}

static void check_sample(const struct screen *screen, uint32_t input, const struct sample *sample,
			 const struct footprint *footprint, struct health *health)
{
	const struct trace *trace = &screen->classes->traces[input];
	const bool faulted = sample->flags & SAMPLE_FAULT;
	uint32_t line;

	if (faulted != (trace->fault != 0))
		health->faulted = input;
	if (rig_times_victim(screen->analyzer)) {
		health->surplus = true;
		return;
	}
	for_each_line(line, trace->loaded) {
		health->loads++;
		health->loads_seen += footprint->lines[line] != 0;
	}
	if (screen->analyzer->options.observation_filter)
		for (line = 0; line < SANDBOX_LINES; line++)
			health->surplus |=
				footprint->lines[line] && !line_set_has(&trace->touched, line);
}

// Compares one pair's samples of the last pass. `health` may be NULL.
static bool differs(const struct screen *screen, uint32_t row, uint32_t column,
		    struct line_set higher[2], struct health *health)
{
	const struct plan *plan = &screen->classes->plan;
	const struct sample *all = screen->samples;
	const struct sample *const samples[2] = {&all[place(screen, 0, column)],
						 &all[place(screen, row, column)]};
	const bool dropped =
		(samples[0]->flags | samples[1]->flags) & (SAMPLE_DROPPED | SAMPLE_OVERFLOW);
	struct footprint footprints[2];
	const bool different = rig_compare(screen->analyzer, samples, footprints, higher);

	if (health) {
		health->samples++;
		health->dropped += dropped;
		for (uint32_t side = 0; side < 2 && !dropped; side++)
			check_sample(screen, cell(plan, side * row, column), samples[side],
				     &footprints[side], health);
	}
	return different && !dropped;
}

static void add_to_tally(struct tally *tally, const struct line_set higher[2])
{
	uint32_t line;

	for (uint32_t side = 0; side < 2; side++) {
		for_each_line(line, higher[side]) {
			if (!line_set_has(&tally->seen, line))
				memset(tally->higher[line], 0, sizeof(tally->higher[line]));
			line_set_add(&tally->seen, line);
			tally->higher[line][side]++;
		}
	}
}

// Returns how many pairs differed, outside bursts of noise.
static uint32_t tally_pass(const struct screen *screen, struct tally *tallies,
			   struct health *health)
{
	const struct plan *plan = &screen->classes->plan;
	struct line_set higher[2];
	uint32_t differing = 0;

	for (uint32_t row = 1; row < plan->rows; row++) {
		for (uint32_t column = 0; column < plan->columns; column++) {
			if (!compares(plan, row, column) ||
			    !differs(screen, row, column, higher, health))
				continue;
			add_to_tally(&tallies[(row - 1) * plan->columns + column], higher);
			differing += line_set_count(&higher[0]) + line_set_count(&higher[1]) <=
				     BURST_LINES;
		}
	}
	return differing;
}

// Noise strikes every pass alike. A predictor with history mispredicts less once it knows the
// order.
static bool fades(uint32_t first, uint32_t last)
{
	return first > last && (first - last) * (first - last) > 8 * last;
}

static bool run_passes(struct screen *screen, struct tally *tallies, struct health *health,
		       struct error *error)
{
	const struct analyzer_options *options = &screen->analyzer->options;
	uint32_t wanted = options->screening_passes, differing[3] = {0};

	while (screen->passes < wanted && !screen->filtered) {
		const bool followed = screen->passes + 1 < wanted && !options->observation_filter;

		if (!run_pass(screen, screen->passes ? 0 : options->warmups, followed, error))
			return false;
		const uint32_t count = tally_pass(screen, tallies, health);

		if (screen->passes <= COUNT_OF(differing))
			differing[screen->passes - 1] = count;
		// The third pass tries a new order, and more follow if that brings the differences
		// back.
		if (screen->passes == 2 && fades(differing[0], differing[1])) {
			screen->fading = true;
			wanted++;
		} else if (screen->passes == 3 && screen->fading) {
			screen->fading = fades(differing[2], differing[1]);
			wanted += screen->fading ? FRESH_PASSES : 0;
		}
		screen->filtered = options->observation_filter && !health->surplus;
	}
	return true;
}

// Returns how many of the pair's lines differed in both directions. Noise does that as often as it
// makes a suspect, and a leak never does.
static uint32_t weigh(const struct tally *tally, struct suspect *suspect)
{
	uint32_t contradictions = 0;
	uint32_t line;

	for_each_line(line, tally->seen) {
		const uint16_t *higher = tally->higher[line];
		const int32_t margin = abs(higher[0] - higher[1]);

		contradictions += higher[0] && higher[1];
		if (margin < MIN_MARGIN)
			continue;
		line_set_add(&suspect->higher[higher[1] > higher[0]], line);
		if (margin > suspect->score)
			suspect->score = margin;
	}
	return contradictions;
}

static int compare_suspects(const void *left, const void *right)
{
	const struct suspect *a = left;
	const struct suspect *b = right;

	if (a->score != b->score)
		return a->score < b->score ? -1 : 1;
	if (a->row != b->row)
		return a->row > b->row ? -1 : 1;
	return a->column > b->column ? -1 : 1;
}

static uint32_t list_suspects(struct screen *screen, const struct tally *tallies, uint32_t pairs)
{
	const uint32_t columns = screen->classes->plan.columns;
	uint32_t contradictions = 0;

	for (uint32_t i = 0; i < pairs; i++) {
		struct suspect suspect = {.row = 1 + i / columns, .column = i % columns};

		contradictions += weigh(&tallies[i], &suspect);
		if (suspect.score)
			screen->suspects[screen->suspect_count++] = suspect;
	}
	qsort(screen->suspects, screen->suspect_count, sizeof(struct suspect), compare_suspects);
	return contradictions;
}

// A line stays under suspicion until it differs the other way. Returns whether one showed again.
static bool follow_up(const struct screen *screen, struct suspect *suspect)
{
	struct line_set higher[2];
	uint64_t again = 0;

	if (!differs(screen, suspect->row, suspect->column, higher, NULL))
		return false;
	for (uint32_t side = 0; side < 2; side++) {
		for (uint32_t i = 0; i < COUNT_OF(higher[0].bits); i++) {
			suspect->higher[side].bits[i] &= ~higher[!side].bits[i];
			again |= suspect->higher[side].bits[i] & higher[side].bits[i];
		}
	}
	return again != 0;
}

bool screen_prune(struct screen *screen, struct error *error)
{
	// A leak that base screening can find shows about once in this many passes.
	const uint32_t patience = screen->analyzer->options.screening_passes + screen->fading;
	uint32_t kept = 0;

	for (uint32_t pass = 0; pass < PRUNE_PASSES; pass++) {
		if (!run_pass(screen, pass ? 0 : screen->analyzer->options.warmups,
			      pass + 1 < PRUNE_PASSES, error))
			return false;
		for (uint32_t i = 0; i < screen->suspect_count; i++)
			screen->suspects[i].score += follow_up(screen, &screen->suspects[i]);
	}
	for (uint32_t i = 0; i < screen->suspect_count; i++) {
		const struct suspect *suspect = &screen->suspects[i];

		if (line_set_count(&suspect->higher[0]) + line_set_count(&suspect->higher[1]) &&
		    (uint32_t)suspect->score * patience > screen->passes)
			screen->suspects[kept++] = *suspect;
	}
	screen->suspect_count = kept;
	qsort(screen->suspects, kept, sizeof(struct suspect), compare_suspects);
	return true;
}

static bool judge_health(struct screen *screen, const struct health *health,
			 struct verdict *verdict, struct error *error)
{
	if (health->faulted != PROGRAM_NONE) {
		verdict->input = health->faulted;
		verdict_set(verdict, VERDICT_MISMATCH, "the %s faults, but the %s does not",
			    screen->classes->traces[health->faulted].fault ? "model" : "CPU",
			    screen->classes->traces[health->faulted].fault ? "CPU" : "model");
	} else if (2 * health->dropped > health->samples) {
		verdict_set(verdict, VERDICT_INCONCLUSIVE,
			    "%u of %u pairs of samples were disturbed", health->dropped,
			    health->samples);
	} else if (health->loads >= MIN_LOADS && 2 * health->loads_seen < health->loads) {
		// A load that a store feeds may never reach the cache, so ask the canary first.
		if (!executor_check(screen->analyzer->executor, error))
			return false;
		if (10 * health->loads_seen < health->loads)
			verdict_set(verdict, VERDICT_INCONCLUSIVE,
				    "only %u of the program's %u architectural loads showed",
				    health->loads_seen, health->loads);
	}
	return true;
}

bool screen_run(struct screen *screen, struct verdict *verdict, struct error *error)
{
	struct analyzer *analyzer = screen->analyzer;
	const uint32_t columns = screen->classes->plan.columns;
	const uint32_t pairs = (screen->classes->plan.rows - 1) * columns;
	struct tally *tallies = rig_reserve(&analyzer->tallies, pairs, sizeof(*tallies), error);
	struct health health = {.faulted = PROGRAM_NONE};

	screen->suspects = rig_reserve(&analyzer->suspects, pairs, sizeof(struct suspect), error);
	screen->places = rig_reserve(&analyzer->places, columns, sizeof(uint32_t), error);
	if (!tallies || !screen->suspects || !screen->places)
		return false;
	for (uint32_t i = 0; i < pairs; i++)
		tallies[i].seen = (struct line_set){0};
	for (uint32_t i = 0; i < columns; i++)
		screen->places[i] = i;
	if (!run_passes(screen, tallies, &health, error) ||
	    !judge_health(screen, &health, verdict, error))
		return false;
	const bool noisy = list_suspects(screen, tallies, pairs) > CHEAP_SUSPECTS;

	for (uint32_t round = 0; noisy && round < PRUNE_ROUNDS && screen->suspect_count; round++)
		if (!screen_prune(screen, error))
			return false;
	return true;
}
