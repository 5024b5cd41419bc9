#include "bridge/git/hooks.h"

#include "bridge/git/objects.h"
#include "bridge/git/protocol.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/escape.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "common/wire/pktline.h"

#define INPUT_CHUNK 65536
#define INPUT_MAX (4 << 20)
#define ANSWER_TIMEOUT_MS (60 * 60 * 1000) /* publishing waits for a lock and for the disk */

/* Returns how many more bytes git had to give: 0 at the end. */
static ssize_t read_more(struct buf *input, struct err *err)
{
	ssize_t n = fd_read_some(STDIN_FILENO, input, INPUT_CHUNK);

	if (n < 0)
		return err_sys(err, "cannot read from git");
	if (input->len > INPUT_MAX)
		return err_set(err, "the list of refs is longer than %d bytes", INPUT_MAX);
	return n;
}

static int ask_inbox(uint32_t type, const struct push *push, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = type };

	push_encode(push, &request);
	return channel_call(GIT_WORKER_CHANNEL_FD, &request, NULL, ANSWER_TIMEOUT_MS, err);
}

void hook_refuse(const struct err *reason)
{
	AUTO(msg_free) struct msg request = { .type = GIT_WORKER_REFUSE };
	struct err ignored;

	msg_add(&request, "reason", reason->text);
	channel_call(GIT_WORKER_CHANNEL_FD, &request, NULL, ANSWER_TIMEOUT_MS, &ignored);
	say("push refused: %s", reason->text);
}

static int propose(struct err *err)
{
	AUTO(buf_free) struct buf input = { 0 };
	AUTO(push_free) struct push push = { 0 };
	struct cursor lines, line;
	ssize_t n;

	while ((n = read_more(&input, err)) != 0)
		if (n < 0)
			return -1;
	lines = cursor_over(input.data, input.len);
	while (cursor_until(&lines, '\n', &line))
		if (push_add(&push, line, err) < 0)
			return -1;
	return ask_inbox(GIT_WORKER_PROPOSE, &push, err);
}

int hook_pre_receive(void)
{
	struct err err;

	if (propose(&err) == 0)
		return 0;
	hook_refuse(&err);
	return 1;
}

/* Reads up to a flush, after which git waits for us. With a push, each packet is an update. */
static int read_section(struct push *push, struct err *err)
{
	AUTO(buf_free) struct buf input = { 0 };

	for (;;) {
		struct cursor rest = cursor_over(input.data, input.len);
		struct pktline packet;
		int found = pktline_parse(&rest, &packet, err);

		if (found < 0)
			return -1;
		if (found == 0) {
			if (read_more(&input, err) <= 0)
				return err_set(err, "git stopped in the middle of a request");
			continue;
		}
		if (packet.is_flush)
			return 0;
		if (push && push_add(push, packet.text, err) < 0)
			return -1;
		buf_consume(&input, input.len - rest.left);
	}
}

static int write_section(const char *const *lines, struct err *err)
{
	AUTO(buf_free) struct buf out = { 0 };

	for (; *lines; lines++)
		pktline_append(&out, *lines);
	buf_puts(&out, PKTLINE_FLUSH);
	if (fd_write_all(STDOUT_FILENO, out.data, out.len) < 0)
		return err_sys(err, "cannot answer git");
	return 0;
}

/* Tells git the same result for every ref: ok if refusal is NULL. */
static int report(const struct push *push, const char *refusal, struct err *err)
{
	AUTO(buf_free) struct buf summary = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };

	if (refusal)
		escape_append(&summary, refusal, strcspn(refusal, "\n"), ESCAPE_LINE);
	for (size_t i = 0; i < push->len; i++) {
		const char *ref = push->items[i].ref;

		strv_push_owned(&lines, refusal ? xasprintf("ng %s %s", ref, buf_str(&summary))
						: xasprintf("ok %s", ref));
	}
	return write_section(strv_array(&lines), err);
}

int hook_proc_receive(void)
{
	AUTO(push_free) struct push push = { 0 };
	struct err reason, err;
	bool refused;

	if (read_section(NULL, &err) < 0 || write_section(ARGV("version=1"), &err) < 0 ||
	    read_section(&push, &err) < 0) {
		hook_refuse(&err);
		return 1;
	}
	refused = objects_check(&push, getenv(HOOK_NEEDS_FSCK_ENV) != NULL, &reason) < 0 ||
		  ask_inbox(GIT_WORKER_PUBLISH, &push, &reason) < 0;
	if (refused)
		hook_refuse(&reason);
	return report(&push, refused ? reason.text : NULL, &err) < 0 ? say_failure(&err, 1) : 0;
}
