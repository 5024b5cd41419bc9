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
	READER_FIND_VICTIM = MSG_FIRST_FREE, /* path; the reply may have a victim */
	READER_ANSWER,                       /* the next bytes of it; there is no reply */
};

/* What the fork starts from. */
struct start {
	const struct reader *reader;
	struct triggers *triggers;
};

static int ask_for_victim(struct triggers *unused, const char *path, char **victim, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = READER_FIND_VICTIM };
	AUTO(msg_free) struct msg reply = { 0 };

	(void)unused;
	msg_add(&request, "path", path);
	if (channel_call(CHANNEL_FD, &request, &reply, NO_TIMEOUT, err) < 0)
		return -1;
	*victim = msg_get(&reply, "victim") ? xstrdup(msg_get(&reply, "victim")) : NULL;
	return 0;
}

int reading_scan(const struct reading *reading, const struct draft *draft,
		 const struct change_list *changes, struct finding_list *out, struct err *err)
{
	return triggers_find(reading->triggers, ask_for_victim, draft, changes, out, err);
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

/* All that the fork does. It frees nothing, since it ends here. */
static int read_draft(void *context)
{
	const struct start *start = context;
	const struct reader *reader = start->reader;
	struct reading reading = {
		.draft = *reader->draft,
		.files = { FIRST_FILE_FD, FIRST_FILE_FD + 1 },
		.triggers = start->triggers,
	};
	struct msg last = { .type = MSG_DONE };
	struct err err;

	if (confine_reading(reader, PROTECT_ALL, &err) < 0 ||
	    confine_open(reader, &reading, &err) < 0 ||
	    reader->job(&reading, reader->context, &err) < 0 ||
	    send_answer(&reading.answer, &err) < 0)
		msg_set_failed(&last, &err);
	return channel_send(CHANNEL_FD, &last, &err) < 0;
}

static int tell_victim(int channel, struct triggers *triggers, const struct msg *request,
		       struct err *err)
{
	AUTO(msg_free) struct msg reply = { .type = MSG_DONE };
	AUTO_FREE char *victim = NULL;

	if (triggers_find_victim(triggers, msg_get(request, "path") ?: "", &victim, err) < 0)
		return -1;
	if (victim)
		msg_add(&reply, "victim", victim);
	return channel_send(channel, &reply, err);
}

static int serve(int channel, struct triggers *triggers, struct buf *answer, struct err *err)
{
	int64_t deadline = clock_deadline(READER_TIMEOUT_MS);
	AUTO(msg_free) struct msg msg = { 0 };

	while (clock_left_ms(deadline) > 0) {
		if (channel_recv(channel, &msg, clock_left_ms(deadline), err) < 0)
			return err_wrap(err, "cannot read the draft");
		if (msg.type == READER_ANSWER)
			buf_append(answer, buf_str(&msg.body), msg.body.len);
		else if (msg.type != READER_FIND_VICTIM)
			return msg_expect(&msg, MSG_DONE, err);
		else if (tell_victim(channel, triggers, &msg, err) < 0)
			return -1;
		if (answer->len > READER_ANSWER_MAX)
			return err_set(err, "the draft is too large: to describe it takes over %s",
				       units_size(READER_ANSWER_MAX).text);
	}
	return err_set(err, "to read the draft took over %s",
		       units_duration(READER_TIMEOUT_MS).text);
}

static int explain_death(int status, int errors, struct err *err)
{
	AUTO(buf_free) struct buf words = { 0 };

	err_set(err, "the sandbox that reads the draft ended early, with status %d", status);
	if (fd_read_some(errors, &words, CAPTURE_ERRORS_MAX) <= 0)
		return err_hint(err,
				"Unless memory ran out, this is a bug in vmrun, or an attack by "
				"the guest: please report it.");
	buf_chomp(&words);
	return err_hint(err, "%s", buf_str(&words));
}

static pid_t start_reader(struct start *start, int *channel, int *errors, struct err *err)
{
	const struct reader *reader = start->reader;
	AUTO_FD int its_channel = -1;
	AUTO_FD int its_errors = -1;
	struct spawn spawn = {
		.argv = ARGV("the draft's reader"),
		.fds = { SPAWN_NULL, SPAWN_NULL },
		.fd_count = FIRST_FILE_FD + reader->file_count,
		.run = read_draft,
		.context = start,
	};

	if (channel_pair(channel, &its_channel, err) < 0 ||
	    channel_pair(errors, &its_errors, err) < 0)
		return -1;
	spawn.fds[STDERR_FILENO] = its_errors;
	spawn.fds[CHANNEL_FD] = its_channel;
	memcpy(spawn.fds + FIRST_FILE_FD, reader->files, sizeof(reader->files));
	return spawn_start(&spawn, err);
}

int reader_run(const struct reader *reader, struct buf *answer, struct err *err)
{
	AUTO(triggers_free_ptr)
	struct triggers *triggers = triggers_open(reader->places, reader->checkout, err);
	AUTO_FD int channel = -1;
	AUTO_FD int errors = -1;
	pid_t pid =
		triggers ? start_reader(&(struct start){ reader, triggers }, &channel, &errors, err)
			 : -1;
	struct err ignored;
	int result, status;

	if (pid < 0)
		return -1;
	result = serve(channel, triggers, answer, err);
	/* Even after its last message, so that its files can change no more. */
	kill(pid, SIGKILL);
	status = spawn_wait(pid, &ignored);
	return result < 0 && err->code == EPIPE ? explain_death(status, errors, err) : result;
}
