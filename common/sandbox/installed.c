#include "common/sandbox/installed.h"

#include <elf.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/pidfd.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/text/units.h"

#define PROC_FILE_MAX (8 * MIB)
#define OUTPUT_MAX (64 * KIB)

/* The system's packages keep their libraries in /usr too. What is in /usr/local may not. */
static bool is_system_binary(const char *real_path)
{
	AUTO_FD int fd = open(real_path, O_RDONLY | O_CLOEXEC);
	char magic[SELFMAG];

	return path_is_within(real_path, "/usr") && !path_is_within(real_path, "/usr/local") &&
	       read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

void installed_add_file(struct installed *installed, const char *path)
{
	struct stat st;

	if (*path == '/' && !strv_contains(&installed->files, path) && stat(path, &st) == 0 &&
	    S_ISREG(st.st_mode))
		strv_push(&installed->files, path);
}

static int run_for_lines(const struct spawn *spawn, struct strv *lines, struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = INSTALLED_TIMEOUT_MS };

	if (spawn_check(spawn, &io, err) < 0)
		return -1;
	strv_split(lines, buf_str(&io.out), io.out.len, '\n');
	return 0;
}

/*
 * Asks the dynamic loader, as ldd does. It gives each path as it looks it up, symlinks and all, in
 * lines of "\t[NAME => ]PATH (ADDRESS)". A static program just prints its version.
 */
static int add_libraries(struct installed *installed, const char *program, struct err *err)
{
	AUTO(strv_free) struct strv env = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };
	struct spawn trace = { .argv = ARGV(program, "--version"), .clear_env = true, .dir = "/" };

	strv_extend(&env, strv_array(&installed->env));
	strv_push(&env, "LD_TRACE_LOADED_OBJECTS=1");
	trace.env = strv_array(&env);
	if (run_for_lines(&trace, &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++) {
		char *address = strrchr(lines.items[i], '(');
		char *arrow = strstr(lines.items[i], " => ");

		if (lines.items[i][0] != '\t' || !address)
			continue;
		address[-1] = '\0';
		installed_add_file(installed, arrow ? arrow + strlen(" => ") : lines.items[i] + 1);
	}
	return 0;
}

/* Reads /proc/PID/NAME as a list. Unlike strv_split(), it keeps an empty argument. */
static int read_list(const char *proc, const char *name, char separator, struct strv *out,
		     struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", proc, name);
	AUTO(buf_free) struct buf text = { 0 };

	if (file_read(path, PROC_FILE_MAX, &text, err) < 0)
		return -1;
	for (size_t at = 0, len; at < text.len; at += len + 1) {
		len = strchrnul(text.data + at, separator) - (text.data + at);
		strv_push_owned(out, xstrndup(text.data + at, len));
	}
	return 0;
}

/* Returns the number of strings in prefix, if words starts with them all, and otherwise 0. */
static size_t prefix_len(const char *const *words, const char *const *prefix)
{
	size_t len = 0;

	while (prefix[len] && words[len] && str_eq(words[len], prefix[len]))
		len++;
	return prefix[len] ? 0 : len;
}

static int read_command(const char *proc, const char *const *our_args, struct installed *out,
			struct err *err)
{
	AUTO_FREE char *exe = xasprintf("%s/exe", proc);
	AUTO_FREE char *program = realpath(exe, NULL);
	AUTO(strv_free) struct strv words = { 0 };

	if (!program)
		return err_sys(err, "cannot tell which program it runs");
	if (read_list(proc, "cmdline", '\0', &words, err) < 0)
		return -1;
	strv_push(&out->argv, program);
	installed_add_file(out, program);
	for (size_t i = 1; i < words.len; i++) {
		size_t ours = prefix_len(strv_array(&words) + i, our_args);

		if (ours > 0) {
			strv_extend(&out->argv, strv_array(&words) + i + ours);
			return 0;
		}
		strv_push(&out->argv, words.items[i]);
	}
	return err_set(err, "%s answers, but was not given our arguments", program);
}

static int read_process(const char *proc, const char *const *our_args, struct installed *out,
			struct err *err)
{
	AUTO(strv_free) struct strv env = { 0 };
	AUTO(strv_free) struct strv maps = { 0 };

	if (read_command(proc, our_args, out, err) < 0 ||
	    read_list(proc, "environ", '\0', &env, err) < 0 ||
	    read_list(proc, "maps", '\n', &maps, err) < 0)
		return -1;
	for (size_t i = 0; i < env.len; i++)
		if (str_after(env.items[i], "LD_LIBRARY_PATH=") ||
		    str_after(env.items[i], "QEMU_MODULE_DIR="))
			strv_push(&out->env, env.items[i]);
	/* The code that it has mapped includes what it loaded by itself, such as QEMU's modules. */
	for (size_t i = 0; i < maps.len; i++)
		if (strstr(maps.items[i], " r-xp ") && strchr(maps.items[i], '/'))
			installed_add_file(out, strchr(maps.items[i], '/'));
	return 0;
}

/* /proc may belong to an outer PID namespace, where the process has another number. */
static char *proc_folder(pid_t pid, struct err *err)
{
	AUTO_FD int process = pidfd_of(pid);
	AUTO_FREE char *name = xasprintf("fdinfo/%d", process);
	AUTO(strv_free) struct strv lines = { 0 };

	if (process >= 0 && read_list("/proc/self", name, '\n', &lines, err) < 0)
		return NULL;
	for (size_t i = 0; i < lines.len; i++)
		if (str_after(lines.items[i], "Pid:\t"))
			return xasprintf("/proc/%s", str_after(lines.items[i], "Pid:\t"));
	err_set(err, "it did not stay to be examined");
	return NULL;
}

/* Appends the next bytes from socket. Returns the pid of their sender, or -1 at the end. */
static pid_t receive_output(int socket, struct buf *output)
{
	union {
		struct cmsghdr header;
		char room[CMSG_SPACE(sizeof(struct ucred))];
	} control = { 0 };
	struct msghdr message = {
		.msg_iov = &(struct iovec){ buf_reserve(output, OUTPUT_MAX), OUTPUT_MAX },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	ssize_t len = recvmsg(socket, &message, 0);
	struct ucred sender;

	if (len <= 0 || control.header.cmsg_type != SCM_CREDENTIALS)
		return -1;
	buf_commit(output, len);
	memcpy(&sender, CMSG_DATA(&control.header), sizeof(sender));
	return sender.pid;
}

static int quote_errors(int errors, struct err *err)
{
	char text[CAPTURE_ERRORS_MAX] = "";

	if (pread(errors, text, sizeof(text) - 1, 0) <= 0)
		return err_set(err, "it ended without an answer");
	return err_set(err, "it said: %.*s", (int)strcspn(text, "\n"), text);
}

/* The kernel says who wrote the answer, which is not our child if a wrapper forks. */
static pid_t await_answer(int socket, int errors, const char *answer, struct err *err)
{
	int64_t deadline = clock_deadline(INSTALLED_TIMEOUT_MS);
	AUTO(buf_free) struct buf output = { 0 };

	while (output.len < OUTPUT_MAX) {
		pid_t sender;

		if (clock_wait_fd(socket, POLLIN, deadline) < 0)
			return err_set(err, "it gave no answer in %d s",
				       INSTALLED_TIMEOUT_MS / 1000);
		sender = receive_output(socket, &output);
		if (sender < 0)
			return quote_errors(errors, err);
		if (strstr(buf_str(&output), answer))
			return sender;
	}
	return err_set(err, "it printed much, but no answer");
}

static int examine_sender(int socket, int errors, const struct installed_greeting *greeting,
			  struct installed *out, struct err *err)
{
	pid_t sender = await_answer(socket, errors, greeting->answer, err);
	AUTO_FREE char *proc = sender > 0 ? proc_folder(sender, err) : NULL;

	return proc ? read_process(proc, greeting->args, out, err) : -1;
}

static int lead_group(void *context, struct err *err)
{
	(void)context;
	return setpgid(0, 0) < 0 ? err_sys(err, "cannot start a process group") : 0;
}

static pid_t start(const char *path, const char *const *args, int socket, int errors,
		   struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };

	strv_push(&argv, path);
	strv_extend(&argv, args);
	return spawn_start(&(struct spawn){ .argv = strv_array(&argv),
					    .dir = "/",
					    .fds = { socket, socket, errors },
					    .fd_count = 3,
					    .prepare = lead_group },
			   err);
}

static int start_and_examine(const char *path, const struct installed_greeting *greeting,
			     struct installed *out, struct err *err)
{
	AUTO_FD int errors = memfd_create("errors", MFD_CLOEXEC);
	AUTO_FD int ours = -1;
	AUTO_FD int theirs = -1;
	struct err ignored;
	int ends[2];
	int result;
	pid_t pid;

	if (errors < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_sys(err, "cannot create a socket");
	ours = ends[0];
	theirs = ends[1];
	if (setsockopt(ours, SOL_SOCKET, SO_PASSCRED, &(int){ 1 }, sizeof(int)) < 0 ||
	    fd_write_all(ours, greeting->input, strlen(greeting->input)) < 0)
		return err_sys(err, "cannot prepare a socket");
	pid = start(path, greeting->args, theirs, errors, err);
	if (pid < 0)
		return -1;
	close_fd(&theirs);
	result = examine_sender(ours, errors, greeting, out, err);
	kill(-pid, SIGKILL);
	spawn_wait(pid, &ignored);
	return result;
}

int installed_examine(const char *path, const struct installed_greeting *greeting,
		      struct installed *out, struct err *err)
{
	AUTO_FREE char *real_path = realpath(path, NULL);

	if (!real_path)
		return err_sys(err, "cannot find %s", path);
	if (is_system_binary(real_path)) {
		strv_push(&out->argv, real_path);
		return 0;
	}
	if (start_and_examine(path, greeting, out, err) == 0 &&
	    add_libraries(out, out->argv.items[0], err) == 0)
		return 0;
	err_wrap(err, "cannot find out what %s needs in a sandbox", path);
	return err_hint(err, "It must run from /, with only PATH, HOME and LD_LIBRARY_PATH set. "
			     "Mend it, or put another first in PATH.");
}

int installed_find_git(struct installed *out, struct err *err)
{
	const struct installed_greeting greeting = {
		.args = ARGV("hash-object", "--no-filters", "--stdin-paths"),
		.input = "/dev/null\n",
		.answer = "\n",
	};
	AUTO_FREE char *path = program_find("git", "git", err);

	return path ? installed_examine(path, &greeting, out, err) : -1;
}

int installed_add_helper(struct installed *installed, const char *path, struct err *err)
{
	return is_system_binary(path) ? 0 : add_libraries(installed, path, err);
}

int installed_ask(const struct installed *installed, const char *const *args, struct strv *lines,
		  struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };

	strv_extend(&argv, strv_array(&installed->argv));
	strv_extend(&argv, args);
	return run_for_lines(&(struct spawn){ .argv = strv_array(&argv),
					      .env = strv_array(&installed->env),
					      .clear_env = true,
					      .dir = "/" },
			     lines, err);
}

void installed_free(struct installed *installed)
{
	strv_free(&installed->argv);
	strv_free(&installed->env);
	strv_free(&installed->files);
}
