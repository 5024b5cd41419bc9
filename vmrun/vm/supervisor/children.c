#include "vmrun/vm/supervisor/children.h"

#include <assert.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/program.h"

struct child {
	pid_t pid;
	char name[NAME_MAX + 1];
	child_exit_fn *on_exit;
	LIST_ENTRY(child) link;
};

struct children {
	LIST_HEAD(, child) watched;
};

/* Returns the child, which the caller frees, or NULL for a process that nobody watches. */
static struct child *take_child(struct children *children, pid_t pid)
{
	struct child *child;

	LIST_FOREACH(child, &children->watched, link) {
		if (child->pid == pid) {
			LIST_REMOVE(child, link);
			return child;
		}
	}
	return NULL;
}

static void on_sigchld(evutil_socket_t signal, short what, void *context)
{
	struct supervisor *sup = context;
	int status;
	pid_t pid;

	(void)signal;
	(void)what;
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		AUTO_FREE struct child *child = take_child(sup->children, pid);

		if (child)
			child->on_exit(sup, child->name, status);
	}
}

void children_init(struct supervisor *sup)
{
	sup->children = xcalloc(1, sizeof(*sup->children));
	evsignal_add(evsignal_new(sup->loop, SIGCHLD, on_sigchld, sup), NULL);
}

void children_adopt(struct supervisor *sup, pid_t pid, const char *name, child_exit_fn *on_exit)
{
	struct child *child = xcalloc(1, sizeof(*child));

	*child = (struct child){ .pid = pid, .on_exit = on_exit };
	snprintf(child->name, sizeof(child->name), "%s", name);
	LIST_INSERT_HEAD(&sup->children->watched, child, link);
}

pid_t children_start(struct supervisor *sup, struct spawn spawn, child_exit_fn *on_exit,
		     struct err *err)
{
	const char *name = spawn.argv[0];
	AUTO_FREE char *program = program_libexec(name, err);
	AUTO(strv_free) struct strv argv = { 0 };
	pid_t pid;

	if (!program)
		return -1;
	strv_push(&argv, program);
	strv_extend(&argv, spawn.argv + 1);
	spawn.argv = strv_array(&argv);
	log_trim(&sup->host_log);
	spawn.fds[STDIN_FILENO] = SPAWN_NULL;
	spawn.fds[STDERR_FILENO] = sup->host_log.fd;
	pid = spawn_start(&spawn, err);
	if (pid < 0)
		return -1;
	children_adopt(sup, pid, name, on_exit);
	return pid;
}

void children_kill_all(struct supervisor *sup)
{
	pid_t pid;

	/* From the init of a PID namespace, and only from there, -1 means just that namespace. */
	assert(getpid() == 1);
	kill(-1, SIGKILL);
	while ((pid = TEMP_FAILURE_RETRY(wait(NULL))) > 0)
		free(take_child(sup->children, pid));
}
