/*
 * What the user has said to a task's agent: the prompts of its launches, and the messages of
 * `tell`, which wait here until the agent has had them. Only the task's owner changes them.
 */
#pragma once

#include "vmrun/state/store/task.h"

#define TASK_PROMPTS "prompts.json"

/* Of the messages that are not yet delivered. More are refused. */
#define PROMPTS_PENDING_MAX 32
#define PROMPTS_PENDING_BYTES_MAX (512 << 10)
/* Of the others, the first stays for good, and the latest as far as these allow. */
#define PROMPTS_KEPT_MAX 100
#define PROMPTS_KEPT_BYTES_MAX (512 << 10)

#define PROMPTS_TITLE_CHARS_MAX 40

struct prompt {
	char *text;  /* not escaped */
	uint64_t id; /* random, so that a message which is queued twice is stored once; or 0 */
	uint64_t told_s;
	bool fresh; /* it starts a new conversation */

	/* A message is pending until its turn is over, so that a crash has it delivered again. */
	bool pending;
	bool started;        /* the agent is working on it now */
	struct strv command; /* that delivers it, while it is pending */
};

/* Oldest first. */
struct prompts {
	struct prompt *items;
	size_t len;
};

/* Fills a zeroed *out. It is empty for a task that was never given a prompt. */
int prompts_read(const struct task *task, struct prompts *out, struct err *err);

/* Returns once they are on disk. */
int prompts_write(const struct task *task, const struct prompts *prompts, struct err *err);

/* Appends a copy, unless its id is there already. Fails if too many are pending. */
int prompts_add(struct prompts *prompts, const struct prompt *prompt, struct err *err);

/* Fills a zeroed *out. */
void prompts_copy(const struct prompts *prompts, struct prompts *out);

/* Removes the messages that wait. */
void prompts_drop_waiting(struct prompts *prompts);

static inline bool prompt_is_waiting(const struct prompt *prompt)
{
	return prompt->pending && !prompt->started;
}

/* The oldest message that waits, or NULL. */
struct prompt *prompts_next(const struct prompts *prompts);
size_t prompts_count_waiting(const struct prompts *prompts);

/* Says that so many messages wait, if any do, and what to type. */
void prompts_say_waiting(const char *task, size_t count, bool is_live);

/* Fails, in the same words, if a message waits for a task that can still get it. */
int prompts_check_delivered(const struct task *task, struct err *err);

/* Its start, as one line that is not escaped; NULL if it is blank. The caller frees it. */
char *prompt_headline(const struct prompt *prompt);

/* The headline of the first prompt, or NULL. */
char *prompts_title(const struct prompts *prompts);

void prompt_free(struct prompt *prompt);
void prompts_free(struct prompts *prompts);
