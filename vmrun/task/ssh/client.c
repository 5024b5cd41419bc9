#include "vmrun/task/ssh/client.h"

#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/text/units.h"

#define ASKING_VARIABLE "VMRUN_ASKING_SSH"
#define TEXT_MAX (4 * MIB)

/* ssh's options that take no value, and so can come before another in one word. */
#define FLAG_LETTERS "46AaCfGgKkMNnqsTtVvXxYy"

static int not_from_ssh(struct err *err)
{
	err_set(err, "this is only for OpenSSH's ssh to start");
	return err_hint(err, "See how with: vmrun ssh-config --help");
}

static int read_args(const char *process, struct strv *args, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/cmdline", process);
	AUTO(buf_free) struct buf words = { 0 };

	if (file_read(path, TEXT_MAX, &words, err) < 0)
		return -1;
	/* Not strv_split(), since an empty word counts. */
	for (size_t at = strlen(buf_str(&words)) + 1; at < words.len;
	     at += strlen(words.data + at) + 1)
		strv_push(args, words.data + at);
	return 0;
}

/* No other program may be run with our parent's arguments. */
static bool is_ssh(const char *program)
{
	AUTO_FREE char *real = realpath(program, NULL);

	return real && str_eq(basename(real), "ssh");
}

int ssh_client_read(struct ssh_client *out, struct err *err)
{
	AUTO_FREE char *process = xasprintf("/proc/%d", getppid());
	AUTO_FREE char *program = xasprintf("%s/exe", process);
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(capture_free)
	struct capture io = { .out_max = TEXT_MAX, .timeout_ms = SSH_CLIENT_TIMEOUT_MS };

	if (!is_ssh(program))
		return not_from_ssh(err);
	if (read_args(process, &out->args, err) < 0)
		return -1;
	strv_extend(&argv, ARGV(program, "-G"));
	strv_extend(&argv, strv_array(&out->args));
	if (spawn_check(&(struct spawn){ .argv = strv_array(&argv) }, &io, err) < 0)
		return err_wrap(err, "cannot ask ssh for its settings");
	strv_split(&out->settings, buf_str(&io.out), io.out.len, '\n');
	return 0;
}

static bool asks_for_remote_forward(const char *arg)
{
	return (arg[0] == '-' && arg[1 + strspn(arg + 1, FLAG_LETTERS)] == 'R') ||
	       strcasestr(arg, "RemoteForward");
}

bool ssh_client_inherits_remote_forward(void)
{
	AUTO(ssh_client_free) struct ssh_client client = { 0 };
	struct err ignored;

	/* The ssh that we ask meets the same `Match exec`, which must then clear nothing. */
	if (getenv(ASKING_VARIABLE) || setenv(ASKING_VARIABLE, "1", 1) < 0 ||
	    ssh_client_read(&client, &ignored) < 0)
		return false;
	for (size_t i = 0; i < client.args.len; i++)
		if (asks_for_remote_forward(client.args.items[i]))
			return false;
	for (size_t i = 0; i < client.settings.len; i++)
		if (str_after(client.settings.items[i], "remoteforward "))
			return true;
	return false;
}

void ssh_client_free(struct ssh_client *client)
{
	strv_free(&client->args);
	strv_free(&client->settings);
}
