#include "images/guest/system/quiesce.h"

#include <signal.h>

#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/spawn.h"
#include "common/text/units.h"
#include "images/guest/system/guest_only.h"

/* Interactive shells ignore SIGTERM, and a stopped process acts on nothing until SIGCONT. */
static const int polite_signals[] = { SIGHUP, SIGTERM, SIGCONT, 0 };
static const int kill_signal[] = { SIGKILL, 0 };
static const int no_signal[] = { 0 };

/*
 * Kernel threads, init and its handlers are in the session that the kernel started with. Whatever a
 * handler runs gets a new session, and no process can go back.
 */
static pid_t pid_to_end(const char *proc_entry)
{
	uint64_t pid;

	return units_parse_u64(proc_entry, &pid) && getsid((pid_t)pid) > 0 ? (pid_t)pid : 0;
}

/* A zombie is not running, and its parent may never reap it. */
static bool is_running(pid_t pid)
{
	return spawn_poll(pid, -1, clock_deadline(0)) == 0;
}

/* Signals every process and waits for each. Returns how many it found, or -1. */
static int sweep(const int *signals, int64_t deadline, struct err *err)
{
	AUTO(strv_free) struct strv entries = { 0 };
	int found = 0;

	if (dir_list("/proc", &entries, err) < 0)
		return -1;
	for (size_t i = 0; i < entries.len; i++) {
		pid_t pid = pid_to_end(entries.items[i]);

		if (pid == 0 || !is_running(pid))
			continue;
		found++;
		for (const int *sig = signals; *sig; sig++)
			kill(pid, *sig);
	}
	for (size_t i = 0; found > 0 && i < entries.len; i++) {
		pid_t pid = pid_to_end(entries.items[i]);

		if (pid != 0)
			spawn_poll(pid, -1, deadline);
	}
	return found;
}

/* Any process may have forked, so only a sweep that finds nothing is the last. */
static int sweep_until_clear(const int *first, const int *later, int timeout_ms, struct err *err)
{
	int64_t deadline = clock_deadline(timeout_ms);
	int found = sweep(first, deadline, err);

	while (found > 0 && clock_left_ms(deadline) > 0)
		found = sweep(later, deadline, err);
	return found;
}

int quiesce(int grace_ms, struct err *err)
{
	int left;

	if (guest_only_check(err) < 0)
		return -1;
	/* Asked only once, since what starts after that may be tidying up. */
	if (grace_ms > 0 && sweep_until_clear(polite_signals, no_signal, grace_ms, err) == 0)
		return 0;
	left = sweep_until_clear(kill_signal, kill_signal, QUIESCE_KILL_TIMEOUT_MS, err);
	if (left > 0)
		return err_set(err, "processes in the guest still run %d s after SIGKILL",
			       QUIESCE_KILL_TIMEOUT_MS / 1000);
	return left;
}
