#include "vmrun/vm/supervisor/messages.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/vm/control/told.h"
#include "vmrun/vm/supervisor/command.h"
#include "vmrun/vm/supervisor/reports.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct messages {
	struct prompts prompts;
	bool are_wanted;    /* in this boot */
	bool agent_is_busy; /* an agent that reports nothing never is */
	bool agent_reports;
	bool agent_brackets; /* see CONTROL_TELL */
	bool is_pasting;     /* the started message has yet to be entered */
};

static int load(struct supervisor *sup, struct err *err)
{
	struct prompts prompts = { 0 };

	if (sup->messages)
		return 0;
	if (prompts_read(&sup->task, &prompts, err) < 0)
		return -1;
	sup->messages = xcalloc(1, sizeof(*sup->messages));
	sup->messages->prompts = prompts;
	return 0;
}

/* If this fails, the file still has the message as pending, and so it is at worst repeated. */
static void store_progress(struct supervisor *sup)
{
	struct err err;

	if (prompts_write(&sup->task, &sup->messages->prompts, &err) < 0)
		say("%s", err.text);
}

bool messages_have_next(const struct supervisor *sup)
{
	return sup->messages && sup->messages->are_wanted && prompts_next(&sup->messages->prompts);
}

size_t messages_count_waiting(const struct supervisor *sup)
{
	return sup->messages ? prompts_count_waiting(&sup->messages->prompts) : 0;
}

void messages_end_turn(struct supervisor *sup, bool delivered)
{
	for (size_t i = 0; sup->messages && i < sup->messages->prompts.len; i++) {
		struct prompt *message = &sup->messages->prompts.items[i];

		if (!message->started)
			continue;
		message->started = false;
		message->pending = !delivered || sup->messages->is_pasting;
		sup->messages->is_pasting = false;
		store_progress(sup);
	}
}

void messages_on_exit(struct supervisor *sup, int status)
{
	if (status == EXIT_CANNOT_RUN || status == EXIT_NOT_FOUND ||
	    (sup->messages && sup->messages->is_pasting))
		messages_end_turn(sup, false);
}

const struct prompt *messages_begin_turn(struct supervisor *sup)
{
	struct prompt *next;

	messages_end_turn(sup, true);
	if (!messages_have_next(sup))
		return NULL;
	next = prompts_next(&sup->messages->prompts);
	next->started = true;
	store_progress(sup);
	return next;
}

/* A message for a new conversation needs a command of its own, so it waits for the agent's exit. */
static bool can_type(const struct supervisor *sup)
{
	const struct messages *messages = sup->messages;

	return messages_have_next(sup) && sup->phase == PHASE_READY &&
	       command_is_interactive_agent(sup) && !messages->agent_is_busy &&
	       !messages->is_pasting && !prompts_next(&messages->prompts)->fresh;
}

static void type_next(struct supervisor *sup)
{
	AUTO(msg_free) struct msg paste = { .type = SESSION_PASTE };

	if (!can_type(sup))
		return;
	msg_add(&paste, "text", messages_begin_turn(sup)->text);
	msg_add_u64(&paste, "bracketed", sup->messages->agent_brackets);
	sup->messages->is_pasting = true;
	sup->messages->agent_is_busy = sup->messages->agent_reports;
	/* At once, or `wait --any` would return for the question that this answers. */
	reports_resume_work(sup);
	command_forward(sup, &paste);
}

void messages_on_running(struct supervisor *sup)
{
	type_next(sup);
}

void messages_on_report(struct supervisor *sup, bool needs_user)
{
	if (!sup->messages)
		return;
	sup->messages->agent_reports = true;
	sup->messages->agent_is_busy = !needs_user;
	if (needs_user && !sup->messages->is_pasting && command_is_interactive_agent(sup))
		messages_end_turn(sup, true);
	type_next(sup);
}

void messages_on_pasted(struct supervisor *sup)
{
	if (sup->messages)
		sup->messages->is_pasting = false;
	type_next(sup);
}

/* Memory changes only once the file has, so that a message which is refused is not delivered. */
static int store_told(struct supervisor *sup, const struct msg *request, struct msg *answer,
		      struct err *err)
{
	AUTO(prompts_free) struct prompts changed = { 0 };

	prompts_copy(&sup->messages->prompts, &changed);
	if (told_apply(request, &changed, answer, err) < 0 ||
	    prompts_write(&sup->task, &changed, err) < 0)
		return -1;
	prompts_free(&sup->messages->prompts);
	sup->messages->prompts = changed;
	changed = (struct prompts){ 0 };
	return 0;
}

int messages_tell(struct supervisor *sup, const struct msg *request, struct msg *answer,
		  struct err *err)
{
	/* A launch that fails removes the task's folder, and a message would go with it. */
	if (!sup->task.launched) {
		err_set(err, "the command of task %s has not started yet", sup->task.name);
		return err_hint(err, "Try again in a moment.");
	}
	if (load(sup, err) < 0 || store_told(sup, request, answer, err) < 0)
		return -1;
	sup->messages->are_wanted = true;
	sup->messages->agent_brackets |= msg_get_u64(request, "bracketed", 0) != 0;
	type_next(sup);
	msg_add_u64(answer, "typed",
		    msg_get_u64(answer, "waiting", 0) > 0 && !messages_have_next(sup));
	msg_add_u64(answer, "awaits_exit",
		    messages_have_next(sup) && command_is_interactive_agent(sup) &&
			    prompts_next(&sup->messages->prompts)->fresh);
	msg_add_u64(answer, "ending", sup->phase == PHASE_ENDING);
	return 0;
}

static int start_on_message(struct supervisor *sup, struct err *err)
{
	const struct prompt *next = prompts_next(&sup->messages->prompts);

	if (!next || next->id != sup->task.message_id)
		return err_set(err, "its message was dropped meanwhile");
	sup->messages->are_wanted = true;
	messages_begin_turn(sup);
	return 0;
}

int messages_on_start(struct supervisor *sup, struct err *err)
{
	const struct task *task = &sup->task;

	if (load(sup, err) < 0) {
		/* A damaged file must not keep the user from the work on the disk. */
		say("%s", err->text);
		return task->message_id ? -1 : 0;
	}
	if (task->message_id)
		return start_on_message(sup, err);
	if (task->prompt &&
	    prompts_add(&sup->messages->prompts, &(struct prompt){ .text = task->prompt }, err) < 0)
		return -1;
	/* Also clears what a crash left as started. */
	if (sup->messages->prompts.len > 0)
		store_progress(sup);
	return 0;
}
