#include "images/guest/command/late_output.h"

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <unistd.h>

#include "common/os/clock.h"

#define STREAM_COUNT 2
#define READ_CHUNK 65536

/* Drops what comes within the time. Returns false once no stream has a writer left. */
static bool discard_some(struct pollfd streams[STREAM_COUNT], int timeout_ms)
{
	static char chunk[READ_CHUNK];
	bool any_open = false;

	poll(streams, STREAM_COUNT, timeout_ms);
	for (struct pollfd *stream = streams; stream < streams + STREAM_COUNT; stream++) {
		if (stream->revents) {
			ssize_t n = read(stream->fd, chunk, sizeof(chunk));

			/* A terminal ends with EIO. */
			if (n == 0 || (n < 0 && errno != EAGAIN))
				stream->fd = -1;
		}
		any_open |= stream->fd >= 0;
	}
	return any_open;
}

void late_output_discard(int out, int errors)
{
	struct pollfd streams[STREAM_COUNT] = { { out, POLLIN, 0 }, { errors, POLLIN, 0 } };

	if (!discard_some(streams, 0) || fork() != 0)
		return;
	/* Above all, the connection to the host must not stay open here. */
	for (int i = 0; i < STREAM_COUNT; i++)
		streams[i].fd = dup2(streams[i].fd, i);
	close_range(STREAM_COUNT, ~0U, 0);
	while (discard_some(streams, NO_TIMEOUT))
		continue;
	_exit(0);
}
