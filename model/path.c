// SPDX-License-Identifier: GPL-2.0-or-later
// The execution clauses. Each forks a speculative path, which runs to its end and is undone before
// its parent goes on.
#include <inttypes.h>

#include "model/observe.h"

#define PATH_END PROGRAM_NONE
#define PAGE_FAULTS (FAULT_TRANSLATION | FAULT_PERMISSION | FAULT_ACCESS_FLAG)

const char *const execution_clause_names[EXECUTION_CLAUSE_COUNT] = {
	"cond", "bpas", "sls", "btb", "rsb", "delayed-exception-handling", "seq-assist",
};

struct path {
	uint64_t poison;      // the registers that wait for a faulting instruction
	uint32_t first;	      // its first step
	uint32_t deadline;    // the step at which the window closes
	uint32_t fence;	      // no load misses a store before this step
	uint32_t hidden_from; // the oldest store that its loads may miss
	uint32_t toggled;     // the store whose hiding or showing began it
	uint32_t origin;
	uint8_t covers; // enum covered: the half of the request's coverage for this path, or 0
	uint8_t depth;
	uint8_t clauses;
};

static void walk(struct model *model, struct path *path, uint32_t word);

static uint32_t smaller(uint32_t a, uint64_t b)
{
	return a < b ? a : (uint32_t)b;
}

static void set_pc(struct model *model, uint32_t word)
{
	model->cpu.pc = model->environment.placement.code + 4 * (uint64_t)word;
}

static void give_up_speculation(struct model *model)
{
	model->trace->over_budget = true;
	model->clauses = 0;
}

static bool may_fork(const struct model *model, const struct path *path, uint32_t clause)
{
	return (model->clauses & clause) && path->depth < model->nesting;
}

// A path that the instruction at step `cause` makes possible. Its window opens at step `opens`, and
// closes with its parent's at the latest.
static struct path child_of(const struct model *model, const struct path *parent, uint32_t clause,
			    uint32_t cause, uint32_t opens)
{
	struct path child = *parent;

	child.covers = parent->covers ? COVERED_SPECULATIVE : 0;
	child.first = model->step_count;
	child.deadline = smaller(parent->depth ? parent->deadline : STEP_CAPACITY,
				 (uint64_t)opens + model->request->contract->window);
	child.toggled = MEMORY_NO_STEP;
	child.origin = parent->depth ? parent->origin : model->steps[cause].word;
	child.depth++;
	child.clauses |= (uint8_t)clause;
	return child;
}

// Returns the registers that the path revealed.
static uint64_t explore(struct model *model, struct path *path, uint32_t word)
{
	struct cpu saved;

	if (++model->paths > MODEL_MAX_PATHS ||
	    model->speculative_steps > MODEL_MAX_SPECULATIVE_STEPS) {
		give_up_speculation(model);
		return 0;
	}
	memcpy(&saved, &model->cpu, model->cpu_bytes);
	observe(model, OBSERVED_PATH_START, 0);
	walk(model, path, word);
	observe(model, OBSERVED_PATH_END, 0);
	memcpy(&model->cpu, &saved, model->cpu_bytes);
	model->speculative_steps += model->step_count - path->first;
	return taint_unwind(model, path->first);
}

// Forks from the last step to `word`. A path that runs that step again gets its window after it.
static void fork_to(struct model *model, const struct path *path, uint32_t clause, uint32_t word)
{
	if (!may_fork(model, path, clause))
		return;
	const uint32_t cause = model->step_count - 1;
	const bool repeats = clause & (CLAUSE_DELAYED_EXCEPTION | CLAUSE_SEQ_ASSIST);
	struct path child = child_of(model, path, clause, cause, cause + 1 + repeats);

	model->steps[cause].exposed |= explore(model, &child, word);
}

// Forks once for each recent store under the load at `word`: to miss it, or to see again one that
// this path has been missing. The child repeats the load, and forks in turn for the older stores.
static uint64_t fork_bypasses(struct model *model, const struct path *path, uint32_t word,
			      const struct span *span)
{
	const uint32_t now = model->step_count, window = model->request->contract->window;
	const uint32_t from = now - path->fence > window ? now - window : path->fence;
	uint32_t store = now == path->first ? path->toggled : MEMORY_NO_STEP;
	uint64_t exposed = 0;
	uint32_t piece;

	// Whether there is a fork at all depends on the addresses.
	if (model->aliased_before < now)
		model->aliased_before = now;
	while (model->clauses && (piece = memory_find_store(&model->memory, span, from, store))) {
		store = model->memory.pieces[piece].step;
		struct path child = child_of(model, path, CLAUSE_BPAS, store, store + 1);

		child.toggled = store;
		child.hidden_from = smaller(path->hidden_from, store);
		memory_toggle_store(&model->memory, piece);
		exposed |= explore(model, &child, word);
		memory_toggle_store(&model->memory, piece);
	}
	return exposed | model->ops[word].insn.address_reads;
}

// A computation's mark speaks for the rest of its stretch too.
static void cover(struct model *model, const struct path *path, uint32_t word, uint32_t length)
{
	struct coverage *coverage = model->request->coverage;
	uint64_t *forms = path->depth ? coverage->speculative : coverage->architectural;

	for (struct op *op = &model->ops[word]; op < &model->ops[word + length]; op++) {
		forms[op->insn.form / 64] |= 1ULL << (op->insn.form % 64);
		if (op->action != ACTION_COMPUTE || op->stretch_end == word + length)
			op->covered |= path->covers;
	}
}

static inline struct step *begin_steps(struct model *model, const struct path *path, uint32_t word,
				       uint32_t length)
{
	model->step_count += length;
	struct step *step = &model->steps[model->step_count - 1];

	step->exposed = 0;
	step->word = (uint16_t)word;
	step->length = (uint8_t)length;
	step->flags = 0;
	if (path->covers & ~model->ops[word].covered)
		cover(model, path, word, length);
	observe_pcs(model, word, length);
	return step;
}

static inline struct step *begin_step(struct model *model, const struct path *path, uint32_t word)
{
	return begin_steps(model, path, word, 1);
}

static uint32_t refuse_fault(struct model *model, uint32_t word, uint32_t fault)
{
	const char *cause = fault == FAULT_UNDEFINED ? "the instruction is undefined"
			    : fault == FAULT_BREAKPOINT
				    ? "the instruction is a breakpoint"
				    : "the address is not aligned to the access";

	error_set(model->error, STATUS_BAD_INPUT, word,
		  "%s, and faults_allowlist does not allow that fault", cause);
	model->failed = true;
	return PATH_END;
}

// Runs an access as if memory held zeroes and took no stores, for the sake of its writeback.
static uint32_t step_without_memory(struct model *model, uint32_t word)
{
	uint8_t zeroes[ISA_MAX_ACCESS] = {0};
	const struct insn *insn = &model->ops[word].insn;

	if (insn->access)
		isa_step(insn, &model->cpu, zeroes);
	else
		set_pc(model, word + 1);
	return word + 1;
}

static uint32_t take_fault(struct model *model, struct path *path, uint32_t word, uint32_t fault)
{
	if (!path->depth && !(fault & (model->environment.faults | PAGE_FAULTS)))
		return refuse_fault(model, word, fault);
	if (fault & PAGE_FAULTS)
		fork_to(model, path, CLAUSE_SEQ_ASSIST, word);
	if (path->clauses & CLAUSE_DELAYED_EXCEPTION) {
		path->poison |= model->ops[word].results;
		return step_without_memory(model, word);
	}
	fork_to(model, path, CLAUSE_DELAYED_EXCEPTION, word);
	if (path->depth)
		return PATH_END;
	// The step wrote nothing, so it must hide nothing from the taint.
	model->steps[model->step_count - 1].word = (uint16_t)model->count;
	model->cpu.monitor = 0;
	if (model->trace->fault)
		return PATH_END;
	model->trace->fault = fault;
	set_pc(model, model->fault_handler);
	return model->fault_handler;
}

static uint32_t fault_of(const struct model *model, const struct path *path,
			 const struct insn *insn, uint64_t offset)
{
	const uint32_t page = path->clauses & CLAUSE_SEQ_ASSIST ? 0 : model->environment.page;

	if ((insn->access & ISA_ALIGNED) && (offset & (insn->size - 1U)))
		return FAULT_ALIGNMENT;
	if (!page || (insn->access & ISA_PREFETCH) ||
	    (int64_t)offset + insn->size <= SANDBOX_FAULTY || (int64_t)offset >= SANDBOX_DATA)
		return 0;
	if (page & PAGE_ABSENT)
		return FAULT_TRANSLATION;
	if (page & PAGE_NOT_ACCESSED)
		return FAULT_ACCESS_FLAG;
	return insn->access & ISA_STORE ? FAULT_PERMISSION : 0;
}

// FEAT_LSE2 lets a misaligned atomic access within 16 bytes succeed. An access that lies only
// partly in the faulty page may store its other part, or load some of its registers.
static bool fault_is_ambiguous(const struct op *op, uint64_t offset, uint32_t fault)
{
	const struct insn *insn = &op->insn;

	if (fault == FAULT_ALIGNMENT)
		return offset % 16 + insn->size <= 16;
	return (offset < SANDBOX_FAULTY || offset + insn->size > SANDBOX_DATA) &&
	       ((insn->access & ISA_STORE) || insn->size > 8 || (insn->access & ISA_PAIR));
}

static void note_lines(struct model *model, const struct insn *insn, uint64_t offset)
{
	const uint64_t ends[2] = {offset, offset + insn->size - 1};

	for (size_t i = 0; i < 2; i++) {
		if (ends[i] >= SANDBOX_DATA)
			continue;
		line_set_add(&model->trace->touched, (uint32_t)ends[i] / SANDBOX_LINE);
		if (insn->access & ISA_LOAD)
			line_set_add(&model->trace->loaded, (uint32_t)ends[i] / SANDBOX_LINE);
	}
}

// Returns whether the clause shows the address.
static bool show_address(struct model *model, const struct path *path, struct step *step,
			 uint64_t offset)
{
	const struct insn *insn = &model->ops[step->word].insn;
	const bool shown =
		model->observer.addresses && (model->observer.speculative_stores || !path->depth ||
					      (insn->access & (ISA_LOAD | ISA_PREFETCH)));

	if (shown)
		observe_address(model, offset, insn->size);
	// A hidden address still decides faults, and the fate of a store-exclusive.
	if (shown || model->environment.page || (insn->access & (ISA_ALIGNED | ISA_EXCLUSIVE)))
		step->exposed |= insn->address_reads;
	if (model->request->log && model->measuring)
		observe_log(model,
			    &(struct access){(int64_t)offset, step->word, path->origin, insn->size,
					     insn->access, path->clauses, path->depth});
	return shown;
}

static uint32_t leave_sandbox(struct model *model, const struct path *path, uint32_t word,
			      uint64_t offset, bool shown)
{
	// Ending the path would reveal something about an address that the clause hides.
	if (path->depth)
		return shown ? PATH_END : step_without_memory(model, word);
	error_set(model->error, STATUS_BAD_INPUT, word,
		  "the access at x20%c0x%" PRIx64 " is outside the sandbox, which is x20-%#x up to "
		  "x20+%#x; mask the address first, as in `and x6, x0, #0x1fff; ldr x1, [x20, x6]`",
		  (int64_t)offset < 0 ? '-' : '+', (int64_t)offset < 0 ? -offset : offset,
		  SANDBOX_PAD, SANDBOX_END);
	model->failed = true;
	return PATH_END;
}

static uint32_t run_too_long(struct model *model, const struct path *path, uint32_t word)
{
	if (path->depth) {
		give_up_speculation(model);
		return PATH_END;
	}
	error_set(model->error, STATUS_BAD_INPUT, word,
		  "the loop never ends: it is still running after %" PRIu32 " instructions; put "
		  "`sub x19, x19, #1; tbnz x19, #63, .test_case_exit` before its branch",
		  model->step_count);
	model->failed = true;
	return PATH_END;
}

// A store-exclusive may always fail. That is invisible only if its status is dropped and it stores
// the bytes that are there already.
static void step_store_exclusive(struct model *model, const struct path *path, struct step *step,
				 uint8_t *data)
{
	const struct op *op = &model->ops[step->word];
	uint8_t before[ISA_MAX_ACCESS];
	const bool is_open = model->cpu.monitor == isa_address(&op->insn, &model->cpu);

	memcpy(before, data, op->insn.size);
	isa_step(&op->insn, &model->cpu, data);
	if (path->depth || (is_open && !op->results && memcmp(before, data, op->insn.size) == 0))
		return;
	model->trace->ambiguous = true;
	step->flags |= STEP_AMBIGUOUS;
}

static uint32_t transfer(struct model *model, const struct path *path, struct step *step)
{
	const struct insn *insn = &model->ops[step->word].insn;
	uint64_t grains[MEMORY_SPAN_GRAINS];
	uint8_t *data = (uint8_t *)grains + step->span.start % 8;

	if (insn->access & (ISA_LOAD | ISA_EXCLUSIVE)) {
		memory_read(&model->memory, &step->span, grains);
		step->flags |= STEP_READ;
	}
	if (model->observer.values && (insn->access & ISA_LOAD)) {
		observe_bytes(model, data, insn->size);
		step->flags |= STEP_VALUE_EXPOSED;
	}
	if ((insn->access & ISA_EXCLUSIVE) && (insn->access & ISA_STORE))
		step_store_exclusive(model, path, step, data);
	else
		isa_step(insn, &model->cpu, data);
	if ((insn->access & ISA_STORE) &&
	    !memory_write(&model->memory, &step->span, grains, model->step_count - 1))
		return run_too_long(model, path, step->word);
	return step->word + 1U;
}

static uint32_t run_access(struct model *model, struct path *path, uint32_t word, bool poisoned)
{
	const struct op *op = &model->ops[word];
	const struct insn *insn = &op->insn;
	const uint64_t offset = isa_address(insn, &model->cpu) - model->environment.placement.base;
	const struct span span = {(uint32_t)offset + SANDBOX_PAD, insn->size, path->hidden_from};
	const bool inside = offset + SANDBOX_PAD <= SANDBOX_BYTES - span.size;
	const uint32_t fault = inside ? fault_of(model, path, insn, offset) : 0;
	uint64_t exposed = 0;

	if ((insn->access & ISA_LOAD) && may_fork(model, path, CLAUSE_BPAS))
		exposed = inside && !fault && !poisoned ? fork_bypasses(model, path, word, &span)
							: insn->address_reads;
	struct step *step = begin_step(model, path, word);

	step->exposed = exposed;
	step->span = span;
	step->flags = insn->access & ISA_STORE ? STEP_STORED : 0;
	const bool shown = show_address(model, path, step, offset);

	if (!inside)
		return leave_sandbox(model, path, word, offset, shown);
	if (fault) {
		if (!path->depth && fault_is_ambiguous(op, offset, fault))
			model->trace->ambiguous = model->trace->hash_ambiguous = true;
		return take_fault(model, path, word, fault);
	}
	if (!path->depth && model->measuring)
		note_lines(model, insn, offset);
	return poisoned ? step_without_memory(model, word) : transfer(model, path, step);
}

static void note_outcome(struct model *model, const struct path *path, uint32_t word, bool taken)
{
	if (path->depth)
		return;
	model->trace->taken |= (uint64_t)taken << (word % 64);
	model->trace->fallen |= (uint64_t)!taken << (word % 64);
}

// Even a clause that hides the pc depends on it, for which accesses are made.
static uint32_t run_conditional(struct model *model, const struct path *path, uint32_t word)
{
	const struct op *op = &model->ops[word];
	const uint64_t next = model->cpu.pc + 4;

	begin_step(model, path, word)->exposed = op->insn.reads;
	isa_step(&op->insn, &model->cpu, NULL);
	const bool taken = model->cpu.pc != next;

	note_outcome(model, path, word, taken);
	fork_to(model, path, CLAUSE_COND, taken ? word + 1 : op->target);
	return taken ? op->target : word + 1;
}

// The word after a call is where a mispredicted return goes, so it is left to rsb.
static void fork_straight_on(struct model *model, const struct path *path, uint32_t word)
{
	if (!(model->ops[word].insn.writes & ISA_X(REG_LINK)))
		fork_to(model, path, CLAUSE_SLS, word + 1);
}

static void fork_indirect(struct model *model, const struct path *path, uint32_t word,
			  uint64_t right)
{
	const bool is_return = model->ops[word].insn.flow == ISA_FLOW_RETURN;
	const struct targets *targets = is_return ? &model->return_sites : &model->declared;
	const uint32_t clause = is_return ? CLAUSE_RSB : CLAUSE_BTB;

	for (uint32_t i = 0; i < targets->count && may_fork(model, path, clause); i++) {
		if (targets->words[i] != right)
			fork_to(model, path, clause, targets->words[i]);
	}
	fork_straight_on(model, path, word);
}

static uint32_t run_indirect(struct model *model, const struct path *path, uint32_t word)
{
	const struct insn *insn = &model->ops[word].insn;

	begin_step(model, path, word)->exposed = insn->reads;
	isa_step(insn, &model->cpu, NULL);
	const uint64_t distance = model->cpu.pc - model->environment.placement.code;
	const bool inside = distance % 4 == 0 && distance / 4 <= model->count;

	note_outcome(model, path, word, observe_mix(0, OBSERVED_PC, distance) >> 32 & 1);
	fork_indirect(model, path, word, inside ? distance / 4 : PATH_END);
	if (inside)
		return (uint32_t)(distance / 4);
	if (!path->depth)
		model->failed = !fail_at(model->error, STATUS_BAD_INPUT, word,
					 "the branch to 0x%" PRIx64 " leaves the program; take its "
					 "target from an ADR or a call",
					 model->cpu.pc);
	return PATH_END;
}

// An instruction that waits for a faulting one has no results. Only its address, if that is known,
// and the predictions made for it can be seen.
static uint32_t run_poisoned(struct model *model, struct path *path, uint32_t word)
{
	const struct op *op = &model->ops[word];

	if (op->insn.access && !(op->insn.address_reads & path->poison)) {
		path->poison |= op->results;
		return run_access(model, path, word, true);
	}
	begin_step(model, path, word);
	if (op->action == ACTION_INDIRECT) {
		isa_step(&op->insn, &model->cpu, NULL);
		fork_indirect(model, path, word, PATH_END);
		return PATH_END;
	}
	if (op->action == ACTION_CONDITIONAL)
		fork_to(model, path, CLAUSE_COND, op->target);
	path->poison |= op->insn.writes;
	set_pc(model, word + 1);
	return word + 1;
}

static uint32_t run_barrier(struct model *model, struct path *path, uint32_t word)
{
	const enum action action = model->ops[word].action;

	if (path->depth && action != ACTION_STORE_BARRIER)
		return PATH_END;
	if (action == ACTION_MEASURE_START) {
		model->trace->loaded = model->trace->touched = (struct line_set){0};
		observe_measuring(model, true);
	} else if (action == ACTION_MEASURE_END) {
		observe_measuring(model, false);
	}
	begin_step(model, path, word);
	set_pc(model, word + 1);
	path->fence = model->step_count;
	path->hidden_from = MEMORY_NO_STEP;
	return word + 1;
}

// Past a fault each op runs alone, since it may have to wait for the faulting one.
static inline uint32_t run_stretch(struct model *model, const struct path *path, uint32_t word)
{
	const struct op *ops = model->ops;
	const bool every = model->request->final;
	const uint32_t room = path->clauses & CLAUSE_DELAYED_EXCEPTION
				      ? 1
				      : smaller(UINT8_MAX, path->deadline - model->step_count);
	const uint32_t end = smaller(ops[word].stretch_end, word + room);

	begin_steps(model, path, word, end - word);
	while ((word = every ? word : ops[word].next_live) < end) {
		set_pc(model, word);
		isa_step(&ops[word++].insn, &model->cpu, NULL);
	}
	set_pc(model, end);
	return end;
}

static inline uint32_t run_op(struct model *model, struct path *path, uint32_t word)
{
	const struct op *op = &model->ops[word];

	if (op->action == ACTION_COMPUTE)
		return run_stretch(model, path, word);
	switch (op->action) {
	case ACTION_ACCESS:
		return run_access(model, path, word, false);
	case ACTION_CONDITIONAL:
		return run_conditional(model, path, word);
	case ACTION_JUMP:
		begin_step(model, path, word);
		isa_step(&op->insn, &model->cpu, NULL);
		fork_straight_on(model, path, word);
		return op->target;
	case ACTION_INDIRECT:
		return run_indirect(model, path, word);
	case ACTION_TRAP:
		begin_step(model, path, word);
		return take_fault(model, path, word,
				  op->insn.flow == ISA_FLOW_UNDEFINED ? FAULT_UNDEFINED
								      : FAULT_BREAKPOINT);
	default:
		return run_barrier(model, path, word);
	}
}

static void walk(struct model *model, struct path *path, uint32_t word)
{
	set_pc(model, word);
	while (word < model->count && model->step_count < path->deadline) {
		if (__builtin_expect(path->poison != 0, 0)) {
			if (model->ops[word].insn.reads & path->poison) {
				word = run_poisoned(model, path, word);
				continue;
			}
			path->poison &= ~model->ops[word].insn.writes;
		}
		word = run_op(model, path, word);
	}
	if (word < model->count && (!path->depth || path->deadline == STEP_CAPACITY))
		run_too_long(model, path, word);
}

void path_run_program(struct model *model)
{
	struct path path = {
		.covers = model->request->coverage ? COVERED_ARCHITECTURAL : 0,
		.deadline = MODEL_MAX_STEPS,
		.hidden_from = MEMORY_NO_STEP,
		.toggled = MEMORY_NO_STEP,
		.origin = PROGRAM_NONE,
	};

	walk(model, &path, 0);
}
