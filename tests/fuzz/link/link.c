/*
 * What another machine answers. The input is a byte that says how the stream is cut up, then the
 * stream: a greeting, and an answer, which each reader gets. It must not change what the user asked
 * for, discard a task, or give anything that is unsafe to show.
 */
#include "tests/fuzz/link/streams.h"
#include "vmrun/state/link/failure.h"
#include "vmrun/state/link/health.h"
#include "vmrun/state/link/task_status.h"
#include "vmrun/state/store/activity.h"

static void check_greeting(const struct greeting *greeting)
{
	AUTO_FREE char *banner = greeting_quote_banner(greeting);
	struct err err;

	require(fuzz_is_printable(greeting->version, "") && fuzz_is_printable(banner ?: "", ""));
	failure_of_ssh(MACHINE, SSH_FAILED, &greeting->banner, &err);
	require(fuzz_is_printable(err.text, "\n") &&
		strchr(err.text, '\n') == strrchr(err.text, '\n'));
}

/* Takes the greeting off the stream, and returns whether it was whole. */
static bool read_greeting(struct cursor *stream, size_t piece_len)
{
	AUTO(greeting_free) struct greeting whole = { 0 };
	AUTO(greeting_free) struct greeting pieces = { 0 };
	struct cursor rest = *stream;
	struct cursor piece = { 0 };

	require(greeting_read(&whole, stream));
	while (rest.left > 0 && !pieces.is_complete) {
		piece = fuzz_bytes(&rest, piece_len);
		require(greeting_read(&pieces, &piece));
	}
	require(pieces.is_complete == whole.is_complete && pieces.protocol == whole.protocol);
	require(piece.left + rest.left == stream->left && fuzz_same(&pieces.banner, &whole.banner));
	check_greeting(&whole);
	return whole.is_complete;
}

static void check_row(const struct msg *row)
{
	AUTO(task_free)
	struct task task = { .machine = xstrdup(MACHINE),
			     .repo = xstrdup("/repo"),
			     .launched = true };
	AUTO(activity_free) struct activity activity = { 0 };

	task_status_apply(&task, row);
	require(!task_status_apply(&task, row));
	require(task.launched && task.state != TASK_DISCARDED && !task.purging);
	require(str_eq(task.machine, MACHINE) && str_eq(task.repo, "/repo") && task.rules.len == 0);
	require(task.exit_code >= NO_EXIT_CODE && task.exit_code <= EXIT_CODE_MAX);
	require(task.supervisor_pid == 0 && strlen(task.error ?: "") <= TASK_STATUS_TEXT_MAX);
	for (size_t i = 0; i < task.blocked.len; i++)
		require(!strpbrk(task.blocked.items[i].rule ?: "", " \n'\";&|$`<>()\\"));
	activity_apply(&activity, row);
	require(fuzz_is_printable(activity.last_words ?: "", "\n\t"));
}

void fuzz_one(struct cursor input)
{
	AUTO(buf_free) struct buf heard = { 0 };
	AUTO(msg_free) struct msg row = { 0 };
	struct link link = { .machine = MACHINE };
	size_t piece_len = 1 + fuzz_u8(&input);
	struct health health;
	uint64_t rows = 0;
	struct err err;
	int found;

	if (!read_greeting(&input, piece_len))
		return;
	check_streams(input);
	buf_append(&heard, input.at, input.left);
	for (; (found = survey_next(&input, MACHINE, &row, &err)) > 0; rows++)
		check_row(&row);
	require(health_read(&(struct survey){ &link, &heard, 1 }, 0, &health, &err) == found);
	require(health.tasks == rows && health.running_tasks <= rows);
}

static void append(struct buf *seed, const struct msg *msg)
{
	msg_encode(seed, msg->type, msg->body.data, msg->body.len);
}

void fuzz_make_seeds(void)
{
	AUTO_FREE char *greeting = greeting_format("1.2.3");
	AUTO(task_free)
	struct task task = { .dir = xstrdup("/nonexistent"),
			     .state = TASK_EXITED,
			     .error = xstrdup("x") };
	AUTO(msg_free) struct msg row = { .type = LINK_TASK };
	AUTO(msg_free) struct msg absent = { .type = LINK_TASK };
	AUTO(msg_free) struct msg done = { .type = MSG_DONE };
	AUTO(buf_free) struct buf seed = { 0 };

	refusals_add(&task.blocked, "example.com", 8080, "no rule allows it", "example.com:8080");
	task_status_describe(&row, &task);
	msg_add(&row, "words", "Done\033[2J");
	msg_add_u64(&absent, "missing", 1);
	msg_add(&done, "accel", "kvm");
	msg_add_u64(&done, "free_memory_bytes", UINT64_MAX);
	buf_printf(&seed, "\x03Welcome\r\n\033[1m%s", greeting);
	append(&seed, &row);
	append(&seed, &absent);
	append(&seed, &done);
	fuzz_seed(seed.data, seed.len);
	buf_truncate(&seed, 0);
	buf_printf(&seed, "\x03%s", greeting);
	append_streams_seed(&seed);
	fuzz_seed(seed.data, seed.len);
}
