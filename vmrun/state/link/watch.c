#include "vmrun/state/link/watch.h"

#include <signal.h>
#include <sys/ioctl.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/pump.h"
#include "common/os/spawn.h"
#include "common/text/say.h"
#include "common/wire/channel.h"

#define PATIENCE_FIELD "watch_ms"
#define PULSES_CHUNK 4096

/* The watcher's descriptors. */
enum {
	CALLER_FD = 3,
	MACHINE_FD,
	PULSE_FD,
};

struct watcher {
	const char *machine;
	int64_t patience_ends; /* less what the machine has earned */
	int64_t bytes;
	int64_t heard_ms;
	/* A shell there may have sent standard error elsewhere. Then only ssh can tell silence. */
	bool has_pulse;
};

void watch_request(struct msg *request, int patience_ms)
{
	msg_add_u64(request, PATIENCE_FIELD, patience_ms);
}

bool watch_is_wanted(const struct msg *request)
{
	return msg_get(request, PATIENCE_FIELD) != NULL;
}

/* Returns false once no more can come. */
static bool hear_pulse(struct watcher *watcher)
{
	char pulses[PULSES_CHUNK];

	if (read(PULSE_FD, pulses, sizeof(pulses)) <= 0)
		return false;
	watcher->has_pulse = true;
	watcher->heard_ms = clock_now_ms();
	return true;
}

/* Before the pump takes them. */
static void count_bytes(struct watcher *watcher)
{
	int waiting = 0;

	ioctl(MACHINE_FD, FIONREAD, &waiting);
	watcher->bytes += MIN(waiting, PUMP_CHUNK);
	watcher->heard_ms = clock_now_ms();
}

static bool gives_up(const struct watcher *watcher)
{
	int64_t now = clock_now_ms();

	if (watcher->has_pulse && now - watcher->heard_ms > WATCH_SILENCE_MS)
		say("hanging up on %s, which has been silent for %d s", watcher->machine,
		    WATCH_SILENCE_MS / 1000);
	else if (now > watcher->patience_ends + watcher->bytes * 1000 / WATCH_BYTES_PER_S)
		say("hanging up on %s, which answers too slowly", watcher->machine);
	else
		return false;
	return true;
}

static int relay(void *context)
{
	AUTO(pump_free) struct pump pump = pump_between(CALLER_FD, MACHINE_FD);
	const struct pump_flow *answer = &pump.flows[PUMP_BACK];
	struct pollfd polled[PUMP_DIRECTIONS + 2] = { [PUMP_DIRECTIONS] = { .fd = CALLER_FD },
						      { PULSE_FD, POLLIN, 0 } };
	struct pollfd *caller_gone = &polled[PUMP_DIRECTIONS], *pulse = caller_gone + 1;
	struct watcher *watcher = context;

	signal(SIGPIPE, SIG_IGN);
	fd_set_nonblocking(CALLER_FD);
	fd_set_nonblocking(MACHINE_FD);
	do {
		pump_watch(&pump, polled);
		poll(polled, ARRAY_LEN(polled), WATCH_PULSE_MS);
		if (pulse->revents && !hear_pulse(watcher))
			pulse->fd = -1;
		/* While the caller does not read, the pulse is held up behind the answer. */
		if (answer->held.len > 0)
			watcher->heard_ms = clock_now_ms();
		else if (polled[PUMP_BACK].revents)
			count_bytes(watcher);
		pump_advance(&pump, polled);
	} while (!answer->ended && !caller_gone->revents && !gives_up(watcher));
	return 0;
}

pid_t watch_start(const char *machine, const struct msg *request, int *link, int errors,
		  struct err *err)
{
	struct watcher watcher = {
		.machine = machine,
		.patience_ends = clock_deadline((int)msg_get_u64(request, PATIENCE_FIELD, 0)),
	};
	AUTO_FD int direct = take_fd(link);
	AUTO_FD int theirs = -1;

	if (channel_pair(link, &theirs, err) < 0)
		return -1;
	return spawn_start(&(struct spawn){ .argv = ARGV("the link's watcher"),
					    .fds = { SPAWN_NULL, SPAWN_NULL,
						     STDERR_FILENO, [CALLER_FD] = theirs,
						     [MACHINE_FD] = direct, [PULSE_FD] = errors },
					    .fd_count = PULSE_FD + 1,
					    .run = relay,
					    .context = &watcher },
			   err);
}

static int beat(void *unused)
{
	(void)unused;
	while (fd_write_all(STDERR_FILENO, "\n", 1) == 0)
		poll(NULL, 0, WATCH_PULSE_MS);
	return 0;
}

int watch_start_pulse(struct err *err)
{
	const struct spawn pulse = { .argv = ARGV("the pulse"), .run = beat };

	return spawn_start(&pulse, err) < 0 ? -1 : 0;
}
