#include "vmrun/state/link/ssh.h"

#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/digest/digest.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/os/unix_socket.h"
#include "common/text/escape.h"
#include "common/text/say.h"
#include "vmrun/state/job/slurm.h"
#include "vmrun/state/link/protocol.h"

#define DESTINATION_MAX 255
/* We may be one of the programs in libexec. */
#define PROGRAM_FROM_LIBEXEC "../../bin/vmrun"
#define SOCKET_NAME_LEN 16
/* For another vmrun's login, during which its user may be typing. */
#define LOGIN_WAIT_MS 120000
#define RETIRE_TIMEOUT_MS 5000

/* On the command line, these win over every settings file. */
#define NOTHING_FORWARDED                                                                          \
	"-oForwardAgent=no", "-oForwardX11=no", "-oClearAllForwardings=yes", "-oTunnel=no",        \
		"-oGSSAPIDelegateCredentials=no"
#define ONLY_OUR_COMMAND                                                                           \
	"-oPermitLocalCommand=no", "-oRemoteCommand=none", "-oRequestTTY=no", "-oEscapeChar=none", \
		"-oStdinNull=no"
/* The interval times the count also limits each step of a login, such as a phone's approval. */
#define TIME_LIMITS "-oConnectTimeout=5", "-oServerAliveInterval=10", "-oServerAliveCountMax=3"

/* A shell that runs a command for ssh often lacks the user's own folders in its PATH. */
#define SERVE_COMMAND                                                                              \
	"exec sh -c 'PATH=$PATH:$HOME/.local/bin:$HOME/.nix-profile/bin; "                         \
	"exec vmrun " LINK_COMMAND "'"

/* All that an ssh which runs a command gets of our environment, since SendEnv could send it on. */
#define SESSION_VARIABLES "PATH", "HOME", "SSH_AUTH_SOCK", "KRB5CCNAME"

int ssh_check_destination(const char *destination, struct err *err)
{
	size_t len = strspn(destination, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
					 "0123456789-._@:/[]%+");
	AUTO_FREE char *quoted = escape_quote(destination, DESTINATION_MAX);

	if (len > 0 && len <= DESTINATION_MAX && !destination[len] && destination[0] != '-')
		return 0;
	err_set(err, "%s is no ssh destination", quoted);
	return err_hint(err, "Write HOST, USER@HOST or ssh://USER@HOST:PORT, and put ssh's options "
			     "in ~/.ssh/config.");
}

int ssh_init(struct ssh *ssh, const struct places *places, const char *destination, struct err *err)
{
	char name[SOCKET_NAME_LEN + 1];

	digest_hex(destination, strlen(destination), name, SOCKET_NAME_LEN);
	ssh->destination = destination;
	ssh->dir = xasprintf("%s/machines", places->state);
	ssh->socket = xasprintf("./%s", name);
	if (ssh_check_destination(destination, err) < 0)
		return -1;
	return file_exists(ssh->dir) ? 0 : dir_make(ssh->dir, 0700, err);
}

char *ssh_path(const struct ssh *ssh, const char *suffix)
{
	return xasprintf("%s/%s%s", ssh->dir, ssh->socket, suffix);
}

bool ssh_has_master(const struct ssh *ssh)
{
	AUTO_FREE char *path = ssh_path(ssh, "");
	struct err ignored;
	AUTO_FD int master = socket_connect(path, &ignored);

	return master >= 0;
}

/* Makes all of a command line, less the command to run there. */
static int make_argv(const struct ssh *ssh, const char *const *options, struct strv *argv,
		     struct err *err)
{
	char *program = program_find("ssh", "openssh-client", err);

	if (!program)
		return -1;
	strv_push_owned(argv, program);
	strv_extend(argv, options);
	strv_extend(argv, ARGV(NOTHING_FORWARDED, ONLY_OUR_COMMAND, TIME_LIMITS, "-S", ssh->socket,
			       "--", ssh->destination));
	return 0;
}

/* Returns ssh's status, or -1. */
static int log_in(const struct ssh *ssh, struct err *err)
{
	AUTO_FREE char *lock_path = ssh_path(ssh, ".lock");
	AUTO_FD int lock = file_lock(lock_path, LOCK_EX, LOGIN_WAIT_MS, err);
	AUTO(strv_free) struct strv argv = { 0 };
	pid_t pid;

	if (lock < 0)
		return -1;
	if (ssh_has_master(ssh))
		return 0;
	if (make_argv(ssh,
		      ARGV("-fN", "-oControlMaster=auto", "-oControlPersist=10m",
			   ssh->may_ask ? "-oBatchMode=no" : "-oBatchMode=yes"),
		      &argv, err) < 0)
		return -1;
	/*
	 * A login that is slower than our patience goes on, for the next command. ssh holds the
	 * lock as its standard input, which it closes once it is the master: a second one would
	 * never end.
	 */
	pid = spawn_start(&(struct spawn){ .argv = strv_array(&argv),
					   .fds = { lock, SPAWN_NULL },
					   .fd_count = 2,
					   .outlives_us = !ssh->may_ask },
			  err);
	return pid < 0 ? -1 : spawn_wait(pid, err);
}

/* Returns only on failure. If the master carries all that it can, this ssh logs in by itself. */
static int become_session(const struct ssh *ssh, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO(strv_free) struct strv env = { 0 };

	if (make_argv(ssh,
		      ARGV("-oControlMaster=no", "-oBatchMode=yes", "-oSessionType=default",
			   "-oForkAfterAuthentication=no"),
		      &argv, err) < 0)
		return -1;
	strv_push(&argv, SERVE_COMMAND);
	for (const char *const *name = ARGV(SESSION_VARIABLES); *name; name++)
		if (getenv(*name))
			strv_push_owned(&env, xasprintf("%s=%s", *name, getenv(*name)));
	/* The terminal's Ctrl-C is for vmrun, which may pass it on to the task. */
	setsid();
	execve(argv.items[0], (char *const *)strv_array(&argv), (char *const *)strv_array(&env));
	return err_sys(err, "cannot run %s", argv.items[0]);
}

static int serve_here(void *unused)
{
	AUTO(strv_free) struct strv env = { 0 };
	AUTO_FREE char *program = NULL;
	struct err err;

	(void)unused;
	program = program_libexec(PROGRAM_FROM_LIBEXEC, &err);
	if (!program)
		return say_failure(&err, 1);
	slurm_environment(&env);
	setsid();
	execve(program, (char *const *)ARGV(program, LINK_COMMAND),
	       (char *const *)strv_array(&env));
	err_format_sys(&err, "cannot run %s", program);
	return say_failure(&err, 1);
}

static int log_in_and_serve(void *context)
{
	struct err err;
	int status = log_in(context, &err);

	if (status > 0)
		return SSH_FAILED;
	if (status == 0)
		become_session(context, &err);
	return say_failure(&err, SSH_FAILED);
}

pid_t ssh_start(const struct ssh *ssh, int stream, int errors, struct err *err)
{
	return spawn_start(&(struct spawn){ .argv = ARGV("ssh"),
					    .dir = ssh->dir,
					    .fds = { stream, stream, errors },
					    .fd_count = 3,
					    .run = str_eq(ssh->destination, SSH_THIS_MACHINE)
							   ? serve_here
							   : log_in_and_serve,
					    .context = (void *)ssh },
			   err);
}

void ssh_retire_master(const struct ssh *ssh)
{
	AUTO(capture_free) struct capture capture = { .timeout_ms = RETIRE_TIMEOUT_MS };
	AUTO(strv_free) struct strv argv = { 0 };
	struct err ignored;

	if (ssh_has_master(ssh) && make_argv(ssh, ARGV("-Ostop"), &argv, &ignored) == 0)
		spawn_capture(&(struct spawn){ .argv = strv_array(&argv), .dir = ssh->dir },
			      &capture, &ignored);
}

void ssh_free(struct ssh *ssh)
{
	free(ssh->dir);
	free(ssh->socket);
	*ssh = (struct ssh){ 0 };
}
