#include "vmrun/cli/commands/tell.h"

#include <stdio.h>

#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/commands/launching.h"
#include "vmrun/task/agent/prompt.h"
#include "vmrun/task/launch/away/queue.h"
#include "vmrun/task/notify/notify.h"
#include "vmrun/task/terminal/detach_key.h"

static int resume(const struct places *places, struct told *told, bool detach, struct err *err)
{
	const struct command_choice choice = { .message = prompts_next(&told->prompts) };
	AUTO(strv_free) struct strv options = { 0 };
	AUTO(preset_free) struct preset preset = { 0 };
	AUTO(launch_free) struct launch launch = { .control = CONTROL_INIT };
	struct invocation call = { .command = &tell_command, .places = *places };

	if (detach)
		strv_extend(&options, ARGV("detach", ""));
	call.options = options;
	if (configure_again(&(struct settings){ 0 }, &told->task, err) < 0 ||
	    launching_prepare_again(&call, &choice, &preset, &told->task, &launch, err) < 0 ||
	    launch_again(&launch, told->lock, err) < 0)
		return err_hint(err, "The message is kept. Deliver it with: vmrun tell %s",
				told->task.name);
	close_fd(&told->lock);
	if (!detach)
		return launching_follow(&call, &launch, err);
	notify_start(places, &told->task);
	return queue_leave(&launch, err);
}

int tell_deliver(const struct places *places, const char *name, struct told *told, bool detach,
		 struct err *err)
{
	if (told->waiting == 0)
		return 0;
	if (told->lock >= 0)
		return resume(places, told, detach, err);
	if (told->typed)
		say("typed into the terminal of task %s; see it with: vmrun attach %s", name, name);
	else if (told->awaits_exit)
		say("a new conversation starts once the agent of task %s exits; end it in: vmrun "
		    "attach %s",
		    name, name);
	else
		say("task %s is busy; %zu message%s will be delivered when its turn ends", name,
		    told->waiting, plural(told->waiting));
	return 0;
}

static int queue_and_deliver(const struct places *places, const char *name,
			     const struct tell_order *order, bool detach, struct err *err)
{
	AUTO(told_free) struct told told = TOLD_INIT;

	if (tell_queue(places, name, order, &told, err) < 0)
		return -1;
	if (order->drop)
		say("dropped %zu message%s of task %s", told.dropped, plural(told.dropped), name);
	if (told.waiting == 0 && !order->text && !order->drop) {
		err_set(err, "no message waits for task %s", name);
		return err_hint(err, "Give one with: vmrun tell %s TEXT", name);
	}
	return tell_deliver(places, name, &told, detach, err);
}

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	const char *given = call->operands.len > 1 ? call->operands.items[1] : NULL;
	const char *file = option_value(call, "prompt-file");
	struct tell_order order = { .fresh = option_given(call, "fresh"),
				    .drop = option_given(call, "drop") };
	bool detach = option_given(call, "detach");
	AUTO_FREE char *text = NULL;
	int status;

	if (given && file) {
		err_set(err, "TEXT and --prompt-file each give the message");
		return err_hint(err, "Give only one of them.");
	}
	if (given || file) {
		order.text = text =
			given ? prompt_from_text(given, err) : prompt_from_file(file, err);
		if (!text)
			return -1;
	} else if (order.fresh) {
		err_set(err, "--fresh needs a message to start the conversation with");
		return err_hint(err, "Give one with: vmrun tell --fresh %s TEXT", name);
	}
	status = queue_and_deliver(&call->places, name, &order, detach, err);
	if (status == 0 && detach)
		puts(name);
	return status;
}

static const struct option options[] = {
	{ "prompt-file", "FILE", "Read the message from a file; - is standard input", 0 },
	{ "fresh", NULL, "Start a new conversation, on the same files", 0 },
	{ "drop", NULL, "First remove the messages that wait", 0 },
	{ "detach", NULL, "Print the task's name, and do not stay with it", 'd' },
	{ 0 },
};

const struct command tell_command = {
	.name = "tell",
	.operands = "TASK [TEXT]",
	.summary = "Send a task's agent the next message of its conversation",
	.details =
		"A stopped task is resumed, as by 'vmrun resume'. For a busy one the message is\n"
		"queued, and this returns at once. With no message, it delivers those that\n"
		"wait after a crash, a stop or a turn that failed.\n" DETACH_KEY_HELP,
	.options = options,
	.min_operands = 1,
	.max_operands = 2,
	.passes_status_on = true,
	.run = run,
};
