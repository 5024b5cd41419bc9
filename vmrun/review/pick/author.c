#include "vmrun/review/pick/author.h"

#include <sys/mman.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"

/* commit-tree's descriptors. The message does not come on stdin, which is left to the signer. */
enum {
	MESSAGE_FD = 3,
	USER_INPUT_FD,
	FD_COUNT
};
#define MESSAGE_PATH "/dev/fd/3"

static int check_identity(const struct git *git, const char *role, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };
	const char *last_line;

	if (git_run(git, ARGV("var", role), &io, err) == 0)
		return 0;
	if (io.errors.len == 0)
		return -1;
	last_line = strrchr(io.errors.data, '\n');
	err_format(err, 0, "git does not know who you are: %s",
		   last_line ? last_line + 1 : io.errors.data);
	return err_hint(err, "Set user.name and user.email with 'git config'.");
}

static int read_signs(struct author *author, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(strv_free) struct strv values = { 0 };

	if (git_run(&author->git, ARGV("config", "--type=bool", "--get-all", "commit.gpgSign"), &io,
		    err) < 0)
		return err_wrap(err, "cannot tell whether to sign");
	strv_split(&values, buf_str(&io.out), io.out.len, '\n');
	/* The last value is the override from git_for_checkout(); the user's is before it. */
	author->signs = values.len >= 2 && str_eq(values.items[values.len - 2], "true");
	return 0;
}

/* A passphrase prompt needs the user's locale, and gpg cannot find the terminal by itself. */
static void let_signer_ask(struct strv *env)
{
	const char *locale = getenv("LC_ALL");

	strv_push_owned(env, locale ? xasprintf("LC_ALL=%s", locale) : xstrdup("LC_ALL"));
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !getenv("GPG_TTY"); fd++) {
		const char *terminal = ttyname(fd);

		if (terminal) {
			strv_push_owned(env, xasprintf("GPG_TTY=%s", terminal));
			return;
		}
	}
}

int author_open(const struct checkout *checkout, struct author *out, struct err *err)
{
	*out = (struct author){ 0 };
	git_for_checkout(checkout, &out->git);
	if (check_identity(&out->git, "GIT_AUTHOR_IDENT", err) < 0 ||
	    check_identity(&out->git, "GIT_COMMITTER_IDENT", err) < 0 || read_signs(out, err) < 0)
		return -1;
	let_signer_ask(&out->git.env);
	return 0;
}

static int restore_input(void *unused, struct err *err)
{
	(void)unused;
	if (dup2(USER_INPUT_FD, STDIN_FILENO) < 0 || close(USER_INPUT_FD) < 0)
		return err_sys(err, "cannot pass the terminal to git");
	return 0;
}

/* Returns a file in memory that holds the message, with a final newline. */
static int open_message(const char *message, struct err *err)
{
	AUTO_FREE char *text = xasprintf("%s%s", message, str_ends_with(message, "\n") ? "" : "\n");
	AUTO_FD int fd = memfd_create("message", MFD_CLOEXEC);

	if (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0)
		return err_sys(err, "cannot pass the message to git");
	return take_fd(&fd);
}

int author_commit(const struct author *author, const char *tree, const char *message,
		  char tip[OID_HEX_LEN + 1], struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO_FD int message_fd = open_message(message, err);
	struct spawn spawn = {
		.env = strv_array(&author->git.env),
		.fds = { [MESSAGE_FD] = message_fd, [USER_INPUT_FD] = STDIN_FILENO },
		.fd_count = FD_COUNT,
		.prepare = restore_input,
	};

	if (message_fd < 0)
		return -1;
	strv_extend(&argv, strv_array(&author->git.argv));
	strv_extend(&argv, ARGV("commit-tree", tree, "-F", MESSAGE_PATH));
	if (tip[0])
		strv_extend(&argv, ARGV("-p", tip));
	if (author->signs)
		strv_push(&argv, "-S");
	spawn.argv = strv_array(&argv);
	if (spawn_check(&spawn, &io, err) < 0)
		return -1;
	buf_chomp(&io.out);
	if (io.out.len != OID_HEX_LEN)
		return err_set(err, "git commit-tree did not answer with an id");
	memcpy(tip, io.out.data, OID_HEX_LEN + 1);
	return 0;
}

void author_free(struct author *author)
{
	git_free(&author->git);
}
