#include "vmrun/state/link/bulk.h"

#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/wire/channel.h"
#include "vmrun/state/link/link.h"

#define CHUNK 65536

int bulk_send(int file, int sock, struct err *err)
{
	AUTO(msg_free) struct msg chunk = { .type = LINK_DATA };
	ssize_t len;

	while ((len = fd_read_some(file, &chunk.body, CHUNK)) > 0) {
		if (channel_send(sock, &chunk, err) < 0)
			return -1;
		buf_truncate(&chunk.body, 0);
	}
	return len < 0 ? err_sys(err, "cannot read a file") : 0;
}

ssize_t bulk_receive(int sock, const char *machine, struct msg *chunk, int timeout_ms,
		     struct err *err)
{
	if (link_receive(sock, machine, chunk, timeout_ms, err) < 0)
		return -1;
	if (chunk->type == LINK_DATA && chunk->body.len > 0)
		return (ssize_t)chunk->body.len;
	return link_expect_done(chunk, machine, err);
}
