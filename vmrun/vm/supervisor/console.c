#include "vmrun/vm/supervisor/console.h"

#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/unix_socket.h"
#include "common/text/units.h"
#include "vmrun/vm/domain/layout.h"

#define CONSOLE_LOG_MAX (512 * KIB)
/* Enough to hold a panic's first line and the trace that follows it. */
#define RECENT_MAX (16 * KIB)
#define FATAL_LINE_MAX 300

struct console {
	struct log *log;
	struct buf recent;
	struct event *event;
	int fd; /* the listener at first, then QEMU's connection */
};

static ssize_t read_some(struct console *console)
{
	struct buf *recent = &console->recent;
	ssize_t n = fd_read_some(console->fd, recent, RECENT_MAX);

	if (n > 0)
		log_write(console->log, recent->data + recent->len - n, n);
	if (recent->len > 2 * RECENT_MAX)
		buf_consume(recent, recent->len - RECENT_MAX);
	return n;
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
	struct console *console = context;
	ssize_t n = read_some(console);

	(void)fd;
	(void)what;
	if (n == 0 || (n < 0 && errno != EAGAIN))
		event_del(console->event);
}

static void on_connect(evutil_socket_t listener, short what, void *context)
{
	struct supervisor *sup = context;
	struct console *console = sup->console;

	(void)what;
	console->fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	close(listener);
	console->event =
		event_new(sup->loop, console->fd, EV_READ | EV_PERSIST, on_readable, console);
	event_add(console->event, NULL);
}

int console_open(struct supervisor *sup, struct err *err)
{
	AUTO_FREE char *path = vm_path(&sup->vm, VM_CONSOLE_LOG);
	struct console *console = sup->console = xcalloc(1, sizeof(*console));

	console->log = &sup->console_log;
	console->fd = socket_listen(LAYOUT_CONSOLE_SOCKET, err);
	if (console->fd < 0 || log_open(console->log, path, CONSOLE_LOG_MAX, err) < 0)
		return -1;
	event_base_once(sup->loop, console->fd, EV_READ, on_connect, sup, NULL);
	return 0;
}

char *console_fatal_line(struct supervisor *sup)
{
	AUTO(strv_free) struct strv lines = { 0 };
	struct console *console = sup->console;

	/* What QEMU wrote just before it ended may be unread. */
	for (uint64_t total = 0; total < CONSOLE_LOG_MAX;) {
		ssize_t n = read_some(console);

		if (n <= 0)
			break;
		total += n;
	}
	strv_split(&lines, console->recent.data, console->recent.len, '\n');
	for (size_t i = 0; i < lines.len; i++) {
		const char *ours = str_after(lines.items[i], "vmrun-guest: ");
		const char *words = ours ? ours : strstr(lines.items[i], "Kernel panic");

		if (words && !str_after(words, "warning:"))
			return xstrndup(words, MIN(strcspn(words, "\r"), FATAL_LINE_MAX));
	}
	return NULL;
}

void console_type(struct supervisor *sup, const char *text)
{
	send(sup->console->fd, text, strlen(text), MSG_DONTWAIT | MSG_NOSIGNAL);
}
