#include "images/guest/init.h"

#include <poll.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/reboot.h>
#include <termios.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "images/guest/request.h"
#include "images/guest/system/boot.h"
#include "images/guest/system/disk.h"
#include "images/guest/system/quiesce.h"
#include "images/guest/system/sysinit.h"
#include "images/guest/system/vsock.h"

#define ACCEPT_RETRY_MS 100
#define CONSOLE_LINE_MAX 4096
/* Long enough for the launch, or a short task, to be over. */
#define BALLOON_DELAY_MS 3000

/* Slow work that nothing has to wait for yet. */
static void start_background_work(void)
{
	struct err err;
	char byte;

	if (fork() != 0)
		return;
	/* GUEST_SETUP tries again, and reports a failure. */
	disk_grow(&err);
	/*
	 * Where the CPU gave no seed, a reader that waits makes the kernel gather one from timing
	 * jitter. Better this process than the user's command.
	 */
	TEMP_FAILURE_RETRY(getrandom(&byte, sizeof(byte), 0));
	poll(NULL, 0, BALLOON_DELAY_MS);
	if (boot_load_balloon(&err) < 0)
		say("warning: freed memory will not go back to the host: %s", err.text);
	_exit(0);
}

/* The console is our standard input, and gives a line at a time. */
static bool await_poweroff(void)
{
	AUTO(buf_free) struct buf line = { 0 };

	while (fd_read_some(STDIN_FILENO, &line, CONSOLE_LINE_MAX) > 0) {
		if (str_ends_with(buf_str(&line), GUEST_CONSOLE_POWEROFF))
			return true;
		buf_truncate(&line, 0);
	}
	return false;
}

/* The host's way to end the VM cleanly when vsock has failed. */
static void start_console_watcher(void)
{
	struct err err;

	if (fork() != 0)
		return;
	if (!await_poweroff())
		_exit(1);
	/* A process that waits on a dead share cannot be killed, and is no reason to stop. */
	quiesce(0, &err);
	if (disk_close(&err) < 0)
		say("%s", err.text);
	reboot(RB_AUTOBOOT);
	_exit(1);
}

static int announce_ready(struct err *err)
{
	AUTO_FD int sock = vsock_connect(HOST_PORT_READY, err);

	return sock < 0 ? -1 : 0;
}

static void serve_next(int listener)
{
	AUTO_FD int sock = vsock_accept(listener);
	struct err err;
	pid_t pid;

	if (sock < 0) {
		/* Out of memory or descriptors. That may pass when a command ends. */
		poll(NULL, 0, ACCEPT_RETRY_MS);
		return;
	}
	pid = fork();
	if (pid == 0) {
		close(listener);
		signal(SIGCHLD, SIG_DFL);
		request_serve(sock);
		_exit(0);
	}
	if (pid < 0) {
		err_sys(&err, "the guest cannot start a process");
		request_refuse(sock, &err);
	}
}

/* Returns only on failure. */
static int boot_and_serve(struct err *err)
{
	AUTO_FD int listener = -1;

	/* The kernel then reaps handlers and orphans alike, and we sleep in accept(). */
	signal(SIGCHLD, SIG_IGN);
	if (boot_system(err) < 0)
		return -1;
	start_background_work();
	start_console_watcher();
	/* While the disk grows: each has the CPU when the other waits for a block. */
	sysinit_run();
	if (boot_mount_shares(err) < 0)
		return -1;
	listener = vsock_listen(GUEST_PORT, err);
	if (listener < 0 || announce_ready(err) < 0)
		return -1;
	for (;;)
		serve_next(listener);
}

void init_run(void)
{
	struct err err;

	boot_and_serve(&err);
	say("%s", err.text);
	tcdrain(STDERR_FILENO);
	reboot(RB_AUTOBOOT);
	_exit(1);
}
