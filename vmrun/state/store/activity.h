/*
 * What a task's agent is doing, what it last said, and what it has used. All of it is the guest's
 * word: good for showing and for waking the user, and for no other decision.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/store/task.h"

/* In the task's folder. Only the task's owner writes it. */
#define TASK_ACTIVITY "activity.json"

/* Before escaping. Longer words are cut, and end in "...". */
#define ACTIVITY_WORDS_MAX 4096
/* Every count stops here, where a JSON reader still has it exactly. */
#define ACTIVITY_COUNT_MAX UINT64_C(999999999999999)

/* A reported state that counts as waiting: the agent shows a dialog, not its prompt. */
#define ACTIVITY_ASKING "asking"

enum activity_state {
	ACTIVITY_NONE, /* the user stopped the task */
	ACTIVITY_WORKING,
	ACTIVITY_WAITING, /* for the user */
	ACTIVITY_DONE,
	ACTIVITY_FAILED,
};

struct activity {
	enum activity_state state;
	char *last_words; /* escaped, with newlines and tabs left in; or NULL */

	/* Sums over all of the task's commands. Each is 0 if the agent reports none. */
	uint64_t input_tokens;
	uint64_t cached_tokens; /* those of input_tokens that came from the vendor's cache */
	uint64_t output_tokens;
	uint64_t cost_micro_usd;
};

/* "working", "waiting", "done" or "failed"; NULL for ACTIVITY_NONE. */
const char *activity_state_name(enum activity_state state);

/*
 * Fills a zeroed *out. The state follows from the task's own where the guest says nothing, and once
 * the task has ended. A missing or damaged file counts as a guest that said nothing.
 */
void activity_read(const struct task *task, struct activity *out);

/* For an activity of a live task. */
static inline bool activity_needs_user(const struct activity *activity)
{
	return activity->state > ACTIVITY_WORKING;
}

static inline bool activity_has_tokens(const struct activity *activity)
{
	return activity->input_tokens > 0 || activity->output_tokens > 0;
}

static inline double activity_cost_usd(const struct activity *activity)
{
	return (double)activity->cost_micro_usd / 1e6;
}

/* Takes in a report, which has the fields of SESSION_REPORT. Trusts none of them. */
void activity_apply(struct activity *activity, const struct msg *report);

/* Adds the fields of a report that would turn a zeroed activity into this one. */
void activity_report(const struct activity *activity, struct msg *report);

/* Makes the last ACTIVITY_WORDS_MAX bytes of a command's output the last words, unless it draws. */
void activity_take_output(struct activity *activity, const struct buf *tail);

/* Sets the fields activity, last_words, tokens and cost_usd, as `ls --json` has them. */
void activity_add_json(const struct activity *activity, json_t *object);

int activity_write(const struct task *task, const struct activity *activity, struct err *err);

void activity_free(struct activity *activity);
