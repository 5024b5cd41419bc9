#include "vmrun/terminal/replay.h"

#include "common/base/cleanup.h"

#define REPLAY_MAX (64 << 10)

void replay_record(struct replay *replay, const struct msg *output)
{
	AUTO(msg_free) struct msg dropped = { 0 };
	struct cursor kept;
	struct err ignored;

	msg_encode(&replay->messages, output->type, output->body.data, output->body.len);
	if (replay->messages.len <= 4 * REPLAY_MAX)
		return;
	kept = cursor_over(replay->messages.data, replay->messages.len);
	while (kept.left > 2 * REPLAY_MAX && msg_parse(&kept, &dropped, &ignored) > 0)
		;
	buf_consume(&replay->messages, replay->messages.len - kept.left);
}

void replay_play(const struct replay *replay, bool terminal, struct buf *out)
{
	(void)terminal;
	buf_append(out, replay->messages.data, replay->messages.len);
}
