/* Finds a task's secrets and gets their keys. No error quotes a key, or a command's output. */
#include "vmrun/settings/secret.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <termios.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/pidfd.h"
#include "common/os/spawn.h"
#include "vmrun/settings/definition.h"
#include "vmrun/settings/settings.h"

#define KEY_LEN_MAX 8192
#define COMMAND_OUTPUT_MAX 65536
#define COMMAND_TIMEOUT_MS 120000 /* time to type a passphrase */

int secret_look_up(const struct places *places, const char *repo, const struct strv *names,
		   const struct secret_list *defaults, struct secret_list *out, struct err *err)
{
	AUTO(settings_free) struct settings settings = { 0 };

	if (names->len > 0 && settings_load_values(&settings, places, repo, err) < 0)
		return -1;
	for (size_t i = 0; i < names->len; i++) {
		const struct secret *secret =
			settings_find_secret(&settings, places, names->items[i], err);

		if (!secret && defaults)
			secret = secret_list_find(defaults, names->items[i]);
		if (!secret)
			return -1;
		secret_list_add(out, secret);
	}
	return 0;
}

/* Reads until the process ends, not the pipe: it may leave an agent behind that holds that open. */
static int collect(pid_t pid, int *output, struct buf *out, struct err *err)
{
	AUTO_FD int process = pidfd_of(pid);
	int64_t deadline = clock_deadline(COMMAND_TIMEOUT_MS);

	if (process < 0)
		return err_sys(err, "cannot watch it");
	while (out->len <= COMMAND_OUTPUT_MAX) {
		struct pollfd watch[] = { { .fd = *output, .events = POLLIN },
					  { .fd = process, .events = POLLIN } };

		if (clock_left_ms(deadline) == 0)
			return err_set(err, "it took more than %d s", COMMAND_TIMEOUT_MS / 1000);
		if (poll(watch, ARRAY_LEN(watch), clock_left_ms(deadline)) < 0 && errno != EINTR)
			return err_sys(err, "cannot wait for it");
		/* Asked again at the end: the last output may have come between the two looks. */
		if (watch[1].revents && poll(watch, 1, 0) == 0)
			return 0;
		if (watch[0].revents &&
		    fd_read_some(*output, out, COMMAND_OUTPUT_MAX + 1 - out->len) <= 0)
			close_fd(output);
	}
	return err_set(err, "it printed more than %d bytes", COMMAND_OUTPUT_MAX);
}

static int run_command(const struct strv *argv, struct buf *out, struct err *err)
{
	struct termios modes;
	bool on_terminal = tcgetattr(STDIN_FILENO, &modes) == 0;
	struct spawn spawn = {
		.argv = strv_array(argv),
		/* Programs load settings and code from where they start. */
		.dir = "/",
		.env = ARGV("PWD=/", "OLDPWD"),
		/* Input that is not a terminal is meant for the guest. */
		.fds = { on_terminal ? STDIN_FILENO : SPAWN_NULL },
		.fd_count = 2,
	};
	AUTO_FD int output = -1;
	struct err ignored;
	int ends[2];
	int status;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_sys(err, "cannot create a pipe");
	output = ends[0];
	spawn.fds[STDOUT_FILENO] = ends[1];
	pid = spawn_start(&spawn, err);
	close(ends[1]);
	if (pid < 0)
		return -1;
	if (collect(pid, &output, out, err) < 0) {
		kill(pid, SIGKILL);
		spawn_wait(pid, &ignored);
		/* A prompt for a passphrase turns the echo off. */
		if (on_terminal)
			tcsetattr(STDIN_FILENO, TCSANOW, &modes);
		return err_wrap(err, "stopped %s", argv->items[0]);
	}
	status = spawn_wait(pid, err);
	return status <= 0 ? status
			   : err_set(err, "%s exited with status %d", argv->items[0], status);
}

/* Appends text less the white space around it. source names it in errors. */
static int take_key(const char *text, size_t len, const char *source, struct buf *key,
		    struct err *err)
{
	while (len > 0 && isspace((unsigned char)text[len - 1]))
		len--;
	for (; len > 0 && isspace((unsigned char)*text); len--)
		text++;
	if (len == 0)
		return err_set(err, "%s is empty", source);
	if (len > KEY_LEN_MAX)
		return err_set(err, "%s has more than %d bytes", source, KEY_LEN_MAX);
	for (size_t i = 0; i < len; i++)
		if (!isprint((unsigned char)text[i]))
			return err_set(err, "%s has a character that cannot stand in a header",
				       source);
	buf_append(key, text, len);
	return 0;
}

static int key_from_env(const char *name, struct buf *key, struct err *err)
{
	const char *text = getenv(name);

	if (!text)
		err_format(err, 0, "%s is not set", name);
	else if (take_key(text, strlen(text), name, key, err) == 0)
		return 0;
	return err_hint(err, "Export the key as %s, and try again.", name);
}

static int key_from_command(const struct strv *argv, struct buf *key, struct err *err)
{
	AUTO_FREE char *source = xasprintf("the first line from %s", argv->items[0]);
	AUTO(buf_wipe) struct buf out = { 0 };
	/* All at once, so that growing leaves no copy behind. */
	const char *text = buf_reserve(&out, COMMAND_OUTPUT_MAX + 1);
	const char *end;

	if (run_command(argv, &out, err) < 0)
		return -1;
	end = memchr(text, '\n', out.len);
	return take_key(text, end ? (size_t)(end - text) : out.len, source, key, err);
}

int secret_read_key(const struct secret *secret, struct buf *key, struct err *err)
{
	if ((secret->from_env ? key_from_env(secret->from_env, key, err)
			      : key_from_command(&secret->from_command, key, err)) < 0)
		return err_wrap(err, "no key for the secret '%s'", secret->name);
	return 0;
}
