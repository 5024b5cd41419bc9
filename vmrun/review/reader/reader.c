#include "vmrun/review/reader/reader.h"

#include <signal.h>

#include "common/base/alloc.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/text/units.h"
#include "common/wire/channel.h"
#include "vmrun/review/reader/sandbox.h"

/* The reader's descriptors. It has no terminal. */
enum {
	CHANNEL_FD = STDERR_FILENO + 1,
	FIRST_FILE_FD,
};

/* What the reader sends before its last message, a MSG_DONE or a MSG_FAILED. */
enum {
	READER_FIND_OVERWRITTEN = MSG_FIRST_FREE, /* has "path"; the reply may have "overwritten" */
	READER_ANSWER, /* the next bytes of the answer; there is no reply */
};

/* What the forked reader is started with. */
struct start {
	const struct reader *reader;
	const struct flag_finders *finders;
};

static int ask_overwritten(struct triggers *unused, const char *path, char **overwritten,
			   struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = READER_FIND_OVERWRITTEN };
	AUTO(msg_free) struct msg reply = { 0 };

	(void)unused;
	msg_add(&request, "path", path);
	if (channel_call(CHANNEL_FD, &request, &reply, NO_TIMEOUT, err) < 0)
		return -1;
	*overwritten =
		msg_get(&reply, "overwritten") ? xstrdup(msg_get(&reply, "overwritten")) : NULL;
	return 0;
}

int reading_find_flags(const struct reading *reading, const struct draft *draft,
		       const struct change_list *changes, struct finding_list *out, struct err *err)
{
	if (triggers_find(reading->finders.top, ask_overwritten, draft, changes, out, err) < 0)
		return -1;
	return flag_finders_add_inner(&reading->finders, draft, changes, out, err);
}

static int send_answer(const struct buf *answer, struct err *err)
{
	struct cursor rest = cursor_over(answer->data, answer->len);
	struct cursor piece;

	while (rest.left > 0 && cursor_bytes(&rest, MIN(rest.left, MSG_BODY_MAX), &piece)) {
		AUTO(msg_free) struct msg msg = { .type = READER_ANSWER };

		buf_append(&msg.body, piece.at, piece.left);
		if (channel_send(CHANNEL_FD, &msg, err) < 0)
			return -1;
	}
	return 0;
}

/* The reader's main function. It frees nothing, since the process ends here. */
static int read_draft(void *context)
{
	const struct start *start = context;
	const struct reader *reader = start->reader;
	struct reading reading = {
		.draft = *reader->draft,
		.files = { FIRST_FILE_FD, FIRST_FILE_FD + 1, FIRST_FILE_FD + 2 },
		.finders = *start->finders,
	};
	struct msg last = { .type = MSG_DONE };
	struct err err;

	if (reader_enter_sandbox(reader, PROTECT_ALL, &err) < 0 ||
	    reader_open_repos(reader, &reading, &err) < 0 ||
	    submodules_open(&reading.draft, &err) < 0 ||
	    reader->job(&reading, reader->context, &err) < 0 ||
	    send_answer(&reading.answer, &err) < 0)
		msg_set_failed(&last, &err);
	return channel_send(CHANNEL_FD, &last, &err) < 0;
}

static int reply_overwritten(int channel, const struct flag_finders *finders,
			     const struct msg *request, struct err *err)
{
	AUTO(msg_free) struct msg reply = { .type = MSG_DONE };
	AUTO_FREE char *overwritten = NULL;

	if (flag_finders_find_overwritten(finders, msg_get(request, "path") ?: "", &overwritten,
					  err) < 0)
		return -1;
	if (overwritten)
		msg_add(&reply, "overwritten", overwritten);
	return channel_send(channel, &reply, err);
}

static int serve(int channel, const struct flag_finders *finders, struct buf *answer,
		 struct err *err)
{
	int64_t deadline = clock_deadline(READER_TIMEOUT_MS);
	AUTO(msg_free) struct msg msg = { 0 };

	while (clock_left_ms(deadline) > 0) {
		if (channel_recv(channel, &msg, clock_left_ms(deadline), err) < 0)
			return err_wrap(err, "cannot read the draft");
		if (msg.type == READER_ANSWER)
			buf_append(answer, buf_str(&msg.body), msg.body.len);
		else if (msg.type != READER_FIND_OVERWRITTEN)
			return msg_expect(&msg, MSG_DONE, err);
		else if (reply_overwritten(channel, finders, &msg, err) < 0)
			return -1;
		if (answer->len > READER_ANSWER_MAX)
			return err_set(err, "the draft is too large: to describe it takes over %s",
				       units_size(READER_ANSWER_MAX).text);
	}
	return err_set(err, "to read the draft took over %s",
		       units_duration(READER_TIMEOUT_MS).text);
}

static int explain_early_exit(int status, int errors, struct err *err)
{
	AUTO(buf_free) struct buf message = { 0 };

	err_set(err, "the sandbox that reads the draft ended early, with status %d", status);
	if (fd_read_some(errors, &message, CAPTURE_ERRORS_MAX) <= 0)
		return err_hint(err,
				"Unless memory ran out, this is a bug in vmrun, or an attack by "
				"the guest: please report it.");
	buf_chomp(&message);
	return err_hint(err, "%s", buf_str(&message));
}

static pid_t start_reader(struct start *start, int *channel, int *errors, struct err *err)
{
	const struct reader *reader = start->reader;
	AUTO_FD int child_channel = -1;
	AUTO_FD int child_errors = -1;
	struct spawn spawn = {
		.argv = ARGV("the draft's reader"),
		.fds = { SPAWN_NULL, SPAWN_NULL },
		.fd_count = FIRST_FILE_FD + reader->file_count,
		.run = read_draft,
		.context = start,
	};

	if (channel_pair(channel, &child_channel, err) < 0 ||
	    channel_pair(errors, &child_errors, err) < 0)
		return -1;
	spawn.fds[STDERR_FILENO] = child_errors;
	spawn.fds[CHANNEL_FD] = child_channel;
	memcpy(spawn.fds + FIRST_FILE_FD, reader->files, sizeof(reader->files));
	return spawn_start(&spawn, err);
}

int reader_run(const struct reader *reader, struct buf *answer, struct err *err)
{
	AUTO(flag_finders_free) struct flag_finders finders = { 0 };
	AUTO_FD int channel = -1;
	AUTO_FD int errors = -1;
	struct err ignored;
	int result, status;
	pid_t pid;

	if (flag_finders_open(reader->places, reader->draft, reader->checkout, &finders, err) < 0)
		return -1;
	pid = start_reader(&(struct start){ reader, &finders }, &channel, &errors, err);
	if (pid < 0)
		return -1;
	result = serve(channel, &finders, answer, err);
	/* Kill it even after its last message, so that it cannot change the files that it wrote. */
	kill(pid, SIGKILL);
	status = spawn_wait(pid, &ignored);
	return result < 0 && err->code == EPIPE ? explain_early_exit(status, errors, err) : result;
}
