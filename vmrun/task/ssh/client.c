#include "vmrun/task/ssh/client.h"

#include <fcntl.h>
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

static char *parent_path(const char *file)
{
	return xasprintf("/proc/%d/%s", getppid(), file);
}

/* No other program may be run with our parent's arguments. */
int ssh_client_check_parent(struct err *err)
{
	AUTO_FREE char *program = parent_path("exe");
	AUTO_FREE char *real = realpath(program, NULL);

	if (real && str_eq(basename(real), "ssh"))
		return 0;
	err_set(err, "this is only for OpenSSH's ssh to start");
	return err_hint(err, "See how with: vmrun ssh-config --help");
}

static int read_args(struct strv *args, struct err *err)
{
	AUTO_FREE char *path = parent_path("cmdline");
	AUTO(buf_free) struct buf words = { 0 };

	if (file_read(path, TEXT_MAX, &words, err) < 0)
		return -1;
	/* Not strv_split(), since an empty word counts. */
	for (size_t at = strlen(buf_str(&words)) + 1; at < words.len;
	     at += strlen(words.data + at) + 1)
		strv_push(args, words.data + at);
	return 0;
}

static int ask(struct ssh_client *client, struct err *err)
{
	AUTO_FREE char *program = parent_path("exe");
	const char *answer =
		client->clears_forwards ? ASKING_VARIABLE "=clear" : ASKING_VARIABLE "=keep";
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(capture_free)
	struct capture io = { .out_max = TEXT_MAX, .timeout_ms = SSH_CLIENT_TIMEOUT_MS };

	strv_extend(&argv, ARGV(program, "-G"));
	strv_extend(&argv, strv_array(&client->args));
	if (spawn_check(&(struct spawn){ .argv = strv_array(&argv), .env = ARGV(answer) }, &io,
			err) < 0)
		return err_wrap(err, "cannot ask ssh for its settings");
	strv_free(&client->settings);
	strv_split(&client->settings, buf_str(&io.out), io.out.len, '\n');
	return 0;
}

bool ssh_client_is_being_asked(bool *clears_forwards)
{
	const char *answer = getenv(ASKING_VARIABLE);

	*clears_forwards = answer && str_eq(answer, "clear");
	return answer != NULL;
}

static bool asks_for_remote_forward(const char *arg)
{
	return (arg[0] == '-' && arg[1 + strspn(arg + 1, FLAG_LETTERS)] == 'R') ||
	       strcasestr(arg, "RemoteForward");
}

static bool inherits_remote_forward(const struct ssh_client *client)
{
	for (size_t i = 0; i < client->args.len; i++)
		if (asks_for_remote_forward(client->args.items[i]))
			return false;
	return ssh_client_setting(client, "remoteforward") != NULL;
}

int ssh_client_read(struct ssh_client *out, struct err *err)
{
	if (ssh_client_check_parent(err) < 0 || read_args(&out->args, err) < 0 || ask(out, err) < 0)
		return -1;
	out->clears_forwards = inherits_remote_forward(out);
	return out->clears_forwards ? ask(out, err) : 0;
}

const char *ssh_client_setting(const struct ssh_client *client, const char *keyword)
{
	for (size_t i = 0; i < client->settings.len; i++) {
		const char *rest = str_after(client->settings.items[i], keyword);

		if (rest && rest[0] == ' ')
			return rest + 1;
	}
	return NULL;
}

int ssh_client_open_stderr(void)
{
	AUTO_FREE char *path = parent_path("fd/2");

	return open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
}

void ssh_client_free(struct ssh_client *client)
{
	strv_free(&client->args);
	strv_free(&client->settings);
}
