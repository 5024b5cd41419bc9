#include "vmrun/state/link/survey.h"

#include <poll.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/rlimit.h"
#include "common/text/say.h"
#include "vmrun/state/link/failure.h"
#include "vmrun/state/link/full_disk.h"
#include "vmrun/state/link/task_link.h"
#include "vmrun/state/link/task_status.h"

/* After the greeting. The other machine waits for its guests for half as long. */
#define ANSWER_TIMEOUT_MS 10000
#define CHUNK 65536

/* Returns false once the answer has ended. */
static bool read_more(struct link *link, struct buf *heard)
{
	if (fd_read_some(link->fd, heard, CHUNK) <= 0)
		return false;
	if (heard->len <= SURVEY_ANSWER_MAX)
		return true;
	err_set(&link->err, "the answer of %s exceeds %d MiB", link->machine,
		SURVEY_ANSWER_MAX >> 20);
	close_fd(&link->fd);
	return false;
}

/* An answer that is late stays cut short, which survey_next() reports. */
static void read_answers(struct survey *survey)
{
	AUTO_FREE struct pollfd *watch = xcalloc(survey->len, sizeof(*watch));
	int64_t deadline = clock_deadline(ANSWER_TIMEOUT_MS);
	size_t awaited = 0;

	for (size_t i = 0; i < survey->len; i++) {
		watch[i] = (struct pollfd){ survey->links[i].fd, POLLIN, 0 };
		awaited += watch[i].fd >= 0;
	}
	while (awaited > 0 && clock_left_ms(deadline) > 0) {
		poll(watch, survey->len, clock_left_ms(deadline));
		for (size_t i = 0; i < survey->len; i++) {
			if (watch[i].revents && !read_more(&survey->links[i], &survey->heard[i])) {
				watch[i].fd = -1;
				awaited--;
			}
		}
	}
}

void survey_ask(const struct places *places, const struct strv *machines, const char *task,
		enum link_manner manner, struct survey *out)
{
	struct err ignored;

	/* If they do not all fit, each link that fails says so. */
	rlimit_fit_connections(0, 1, 1, &ignored);
	out->len = machines->len;
	out->links = xcalloc(out->len, sizeof(*out->links));
	out->heard = xcalloc(out->len, sizeof(*out->heard));
	for (size_t i = 0; i < out->len; i++) {
		out->links[i] = (struct link)LINK_INIT;
		out->links[i].machine = machines->items[i];
		out->links[i].request.type = LINK_STATUS;
		if (task)
			msg_add(&out->links[i].request, "task", task);
	}
	link_open_all(places, out->links, out->len, manner);
	read_answers(out);
}

int survey_next(struct cursor *heard, const char *machine, struct msg *out, struct err *err)
{
	int found = msg_parse(heard, out, err);

	if (found < 0)
		return err_wrap(err, "cannot read the answer of %s", machine);
	if (found == 0)
		return failure_unreachable(machine, "its answer was cut short", err);
	return out->type == LINK_TASK ? 1 : link_expect_done(out, machine, err);
}

static int by_machine_then_name(const void *a, const void *b)
{
	const struct task *left = *(struct task *const *)a, *right = *(struct task *const *)b;

	return strcmp(left->machine, right->machine) ?: strcmp(left->name, right->name);
}

static int name_against_task(const void *name, const void *task)
{
	return strcmp(name, (*(struct task *const *)task)->name);
}

/* Gives each of one machine's tasks its row as `status`. A row for any other task is ignored. */
static int hand_out_rows(const struct buf *heard, struct task **tasks, size_t len, struct err *err)
{
	struct cursor rest = cursor_over(heard->data, heard->len);
	AUTO(msg_free) struct msg row = { 0 };
	int found;

	while ((found = survey_next(&rest, tasks[0]->machine, &row, err)) > 0) {
		struct task **task = bsearch(msg_get(&row, "name") ?: "", tasks, len,
					     sizeof(struct task *), name_against_task);

		if (task) {
			msg_free(&(*task)->status);
			(*task)->status = row;
			row = (struct msg){ 0 };
		}
	}
	if (found == 0)
		full_disk_warn(tasks[0]->machine, &row);
	return found;
}

static void take_answer(const struct places *places, struct link *link, const struct buf *heard,
			struct task **tasks, size_t len)
{
	bool answered = link->fd >= 0 && hand_out_rows(heard, tasks, len, &link->err) == 0;
	bool has_warned = !answered;

	if (!answered)
		say("warning: %s", link->err.text);
	for (size_t i = 0; i < len; i++) {
		struct msg *status = &tasks[i]->status;

		tasks[i]->unreachable = !answered || msg_get(status, "unreachable");
		if (tasks[i]->unreachable) {
			if (!has_warned)
				say("warning: on %s: %.*s", link->machine, TASK_STATUS_TEXT_MAX,
				    msg_get(status, "unreachable"));
			has_warned = true;
			msg_free(status);
			continue;
		}
		if (status->type != LINK_TASK)
			msg_add_u64(status, "missing", 1);
		task_link_note(places, tasks[i], status);
	}
}

void survey_tasks(const struct places *places, struct task *tasks, size_t len)
{
	AUTO_FREE struct task **away = xcalloc(len, sizeof(struct task *));
	AUTO(strv_free) struct strv machines = { 0 };
	AUTO(survey_free) struct survey survey = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < len; i++)
		if (tasks[i].machine && tasks[i].state != TASK_DISCARDED)
			away[count++] = &tasks[i];
	if (count == 0)
		return;
	qsort(away, count, sizeof(struct task *), by_machine_then_name);
	for (size_t i = 0; i < count; i++)
		if (i == 0 || !str_eq(away[i]->machine, away[i - 1]->machine))
			strv_push(&machines, away[i]->machine);
	survey_ask(places, &machines, count == 1 ? away[0]->name : NULL, LINK_IN_PASSING, &survey);
	for (size_t i = 0, first = 0, end = 0; i < machines.len; i++, first = end) {
		while (end < count && str_eq(away[end]->machine, machines.items[i]))
			end++;
		take_answer(places, &survey.links[i], &survey.heard[i], away + first, end - first);
	}
}

void survey_free(struct survey *survey)
{
	for (size_t i = 0; i < survey->len; i++) {
		link_close(&survey->links[i]);
		buf_free(&survey->heard[i]);
	}
	free(survey->links);
	free(survey->heard);
}
