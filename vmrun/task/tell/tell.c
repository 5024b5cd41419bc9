#include "vmrun/task/tell/tell.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "vmrun/state/link/errand.h"
#include "vmrun/state/link/protocol.h"
#include "vmrun/state/link/task_prompts.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/task/agent/preset.h"
#include "vmrun/task/agent/prompt.h"
#include "vmrun/task/client/control.h"
#include "vmrun/vm/control/told.h"

/* For another vmrun that owns the task, such as a rescue, or a resume that has no supervisor yet.
 */
#define OWNER_TIMEOUT_MS 60000

static uint64_t new_id(void)
{
	/* 52 bits, which a JSON reader keeps exactly. */
	return ((uint64_t)arc4random() << 20 ^ arc4random()) | 1;
}

static int read_preset(const struct places *places, const struct task *task, struct preset *out,
		       struct err *err)
{
	if (task->agent)
		return preset_read(places, task->agent, out, err);
	err_set(err, "task %s has no agent to tell", task->name);
	return err_hint(err, "Start one on its work with: vmrun run --from %s --agent NAME",
			task->name);
}

static int command_for(const struct preset *preset, const char *text, bool fresh,
		       struct strv *command, struct err *err)
{
	strv_free(command);
	return fresh ? preset_command(preset, text, command, err)
		     : preset_continue_command(preset, text, command, err);
}

static int make_request(const struct tell_order *order, const struct preset *preset,
			struct msg *request, struct err *err)
{
	AUTO(strv_free) struct strv command = { 0 };

	msg_add_u64(request, "drop", order->drop);
	msg_add_u64(request, "bracketed", preset->brackets_pastes);
	if (!order->text)
		return 0;
	if (command_for(preset, order->text, order->fresh, &command, err) < 0)
		return -1;
	msg_add(request, "text", order->text);
	msg_add_u64(request, "id", new_id());
	msg_add_u64(request, "fresh", order->fresh);
	msg_add_list(request, "arg", strv_array(&command));
	return 0;
}

/*
 * Returns 1 if the running task has taken the request, 0 if it has ended first, or -1. It may have
 * stored the message before it ended; the id then keeps that from being stored again.
 */
static int tell_running(const struct places *places, const char *name, const struct msg *request,
			struct msg *answer, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;

	if (control_connect(places, name, &control, err) == 0 &&
	    control_call(&control, request, answer, err) == 0) {
		if (!msg_get_u64(answer, "ending", 0) || !msg_get_u64(answer, "waiting", 0))
			return 1;
		if (control_await_end(&control, NO_TIMEOUT, err) == 0)
			return 0;
	}
	return err->code == ESRCH || err->code == EPIPE || err->code == ECONNRESET ? 0 : -1;
}

/* The preset may have been mended since a message was queued. */
static int renew_commands(const struct preset *preset, struct prompts *prompts, struct err *err)
{
	for (size_t i = 0; preset->name && i < prompts->len; i++) {
		struct prompt *message = &prompts->items[i];

		if (message->pending &&
		    command_for(preset, message->text, message->fresh, &message->command, err) < 0)
			return -1;
	}
	return 0;
}

static int tell_owned(const struct preset *preset, const struct msg *request, struct told *out,
		      struct msg *answer, struct err *err)
{
	msg_free(answer);
	if (task_check_disk(&out->task, err) < 0 ||
	    prompts_read(&out->task, &out->prompts, err) < 0 ||
	    told_apply(request, &out->prompts, answer, err) < 0 ||
	    renew_commands(preset, &out->prompts, err) < 0)
		return -1;
	return prompts_write(&out->task, &out->prompts, err);
}

/* The task may end, or be resumed, between any two steps, so we go on until one way works. */
static int tell_owner(const struct places *places, const char *name, const struct preset *preset,
		      const struct msg *request, struct told *out, struct msg *answer,
		      struct err *err)
{
	int64_t deadline = 0;

	do {
		int taken = tell_running(places, name, request, answer, err);

		if (taken != 0)
			return taken < 0 ? -1 : 0;
		deadline = deadline ?: clock_deadline(OWNER_TIMEOUT_MS);
		out->lock = task_own(places->state, name, 0, &out->task, err);
		if (out->lock >= 0)
			return tell_owned(preset, request, out, answer, err);
	} while (err->code == EWOULDBLOCK && clock_left_ms(deadline) > 0);
	return -1;
}

int tell_for_client(const struct places *places, const char *name, const struct msg *request,
		    struct msg *answer, struct err *err)
{
	AUTO(told_free) struct told told = TOLD_INIT;
	const struct prompt *next;

	if (tell_owner(places, name, &(struct preset){ 0 }, request, &told, answer, err) < 0)
		return -1;
	next = prompts_next(&told.prompts);
	if (next)
		msg_add_u64(answer, "next_id", next->id);
	return 0;
}

static int note_told_away(const struct task *task, const struct msg *tell, const struct msg *answer,
			  struct err *err)
{
	AUTO(prompt_free)
	struct prompt said = { .id = msg_get_u64(tell, "id", 0),
			       .fresh = msg_get_u64(tell, "fresh", 0) };
	size_t dropped = msg_get_u64(tell, "drop", 0) ? msg_get_u64(answer, "dropped", 0) : 0;

	str_replace(&said.text, msg_get(tell, "text"));
	if (task_record_write(task, err) < 0)
		return -1;
	return task_prompts_update(task, dropped, said.text ? &said : NULL, answer, err);
}

/* The machine only chooses among what the user has said: it can put no words in a command. */
static int take_next(uint64_t id, struct told *out, struct err *err)
{
	AUTO(prompts_free) struct prompts said = { 0 };
	const struct task *task = &out->task;

	if (prompts_read(task, &said, err) < 0)
		return -1;
	for (size_t i = 0; i < said.len; i++)
		if (said.items[i].id == id && said.items[i].pending)
			return prompts_add(&out->prompts, &said.items[i], err);
	err_set(err, "a message waits on %s that is not on record here, as after a cut link",
		task->machine);
	return err_hint(err, "Replace those that wait with: vmrun tell --drop %s TEXT", task->name);
}

/* The queue is on the task's machine. Of a stopped task's, we get only what the resume needs. */
static int tell_away(const struct places *places, const char *name, const struct preset *preset,
		     const struct msg *tell, struct told *out, struct msg *answer, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = LINK_TELL };
	AUTO_FD int lock = task_own(places->state, name, OWNER_TIMEOUT_MS, &out->task, err);

	if (lock < 0 || errand_call(places, &out->task, &request, tell, answer, err) < 0 ||
	    note_told_away(&out->task, tell, answer, err) < 0)
		return -1;
	/* With no preset, the user only drops messages, and no answer may have us send keys. */
	if (!preset->name || !msg_get(answer, "next_id"))
		return 0;
	if (take_next(msg_get_u64(answer, "next_id", 0), out, err) < 0)
		return -1;
	out->lock = take_fd(&lock);
	return renew_commands(preset, &out->prompts, err);
}

int tell_queue(const struct places *places, const char *name, const struct tell_order *order,
	       struct told *out, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO(preset_free) struct preset preset = { 0 };
	AUTO(msg_free) struct msg request = { .type = CONTROL_TELL };
	AUTO(msg_free) struct msg answer = { 0 };
	bool only_drops = order->drop && !order->text;

	if (task_read(places->state, name, &task, err) < 0 ||
	    (!only_drops && read_preset(places, &task, &preset, err) < 0) ||
	    make_request(order, &preset, &request, err) < 0)
		return -1;
	if ((task_is_away(&task)
		     ? tell_away(places, name, &preset, &request, out, &answer, err)
		     : tell_owner(places, name, &preset, &request, out, &answer, err)) < 0)
		return -1;
	out->waiting = msg_get_u64(&answer, "waiting", 0);
	out->dropped = msg_get_u64(&answer, "dropped", 0);
	out->typed = msg_get_u64(&answer, "typed", 0);
	out->awaits_exit = msg_get_u64(&answer, "awaits_exit", 0);
	return 0;
}

void told_free(struct told *told)
{
	close_fd(&told->lock);
	task_free(&told->task);
	prompts_free(&told->prompts);
}
