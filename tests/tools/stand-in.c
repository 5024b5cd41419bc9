/*
 * Stands in for the launcher, the supervisor and the guest's connection, so that a test can make
 * real tasks and pushes with no VM. It uses the store that vmrun would, and vmrun's own code.
 *
 *   stand-in start TASK [--dirty | --from TASK]
 *       Launches from the current checkout, with an empty file for a disk. With no supervisor to
 *       hold its lock, the task reads as crashed, with unsaved work.
 *   stand-in end TASK [--rm]
 *       Records that its command exited with 0, and that all was saved. Nobody has seen its result.
 *   stand-in clone TASK DIR
 *       Makes the guest's clone, on the branch "work". Its remote "origin" is the task's inbox, and
 *       its remote "saves" takes `latest` and `saved/...`.
 *   stand-in fetch|push|save TASK
 *       What git runs for those remotes: a connection to vmrun-inbox on the standard streams.
 */
#include <fcntl.h>
#include <signal.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/pump.h"
#include "common/os/spawn.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "vmrun/state/project/seed.h"
#include "vmrun/state/project/task_base.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/result.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/vm/inbox/launch.h"

#define USAGE "usage: stand-in start|end|clone|fetch|push|save TASK [ARGUMENT...]"

/* Its arguments are the folder, the task, its part of the base store and this program. */
static const char clone_script[] =
	"git init -q --template= -b work \"$1\" && cd \"$1\"\n"
	"echo \"$3/objects\" >.git/objects/info/alternates\n"
	"[ ! -e \"$3/shallow\" ] || cp \"$3/shallow\" .git\n"
	"cat >>.git/config <<END\n"
	"[remote \"origin\"]\n"
	"url = $2\n"
	"fetch = +refs/heads/*:refs/remotes/origin/*\n"
	"uploadPack = '$4' fetch\n"
	"receivePack = '$4' push\n"
	"[remote \"saves\"]\n"
	"url = $2\n"
	"receivePack = '$4' save\n"
	"END\n"
	"git fetch -q origin '+refs/heads/*:refs/remotes/origin/*' '+refs/vmrun/*:refs/vmrun/*'\n"
	"! git show-ref -q refs/vmrun/start || git reset -q --hard refs/vmrun/start\n";

static int choose_start(char **options, struct task *task, struct seed *seed, struct err *err)
{
	if (options[0] && str_eq(options[0], "--from") && options[1]) {
		seed->from = task->from = xstrdup(options[1]);
		return seed_read_base(&task->project, seed->from, &task->base, err);
	}
	if (options[0] && !str_eq(options[0], "--dirty"))
		return err_set(err, USAGE);
	seed->changes = options[0] ? SEED_TAKE_CHANGES : SEED_IGNORE_CHANGES;
	return checkout_resolve(seed->checkout, NULL, &task->base, err);
}

static int boot(struct task *task, struct seed *seed, struct err *err)
{
	AUTO_FREE char *disk = task_path(task, VM_DISK);

	if (file_write(disk, "", 0, 0600, err) < 0 || task_record_write(task, err) < 0 ||
	    project_create(seed->project, seed->checkout, err) < 0 || seed_task(seed, err) < 0)
		return -1;
	task->state = TASK_RUNNING;
	task->launched = task->unsaved = true;
	return task_record_write(task, err);
}

static int start(const char *state_dir, const char *name, char **options, struct err *err)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(task_free) struct task task = { .exit_code = NO_EXIT_CODE, .created_s = time(NULL) };
	AUTO(seed_free) struct seed seed = { .project = &task.project, .checkout = &checkout };
	AUTO_FD int lock = -1;

	if (task_check_name(name, err) < 0 || checkout_open(".", &checkout, err) < 0)
		return -1;
	project_for_checkout(state_dir, &checkout, &task.project);
	if (choose_start(options, &task, &seed, err) < 0)
		return -1;
	seed.task = task.name = xstrdup(name);
	seed.base = task.base;
	task.repo = xstrdup(checkout.top);
	task.vm.image = xstrdup("none");
	lock = task_create(state_dir, &task, err);
	return lock < 0 ? -1 : boot(&task, &seed, err);
}

static int end(const char *state_dir, const char *name, bool discard, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int lock = task_own(state_dir, name, 0, &task, err);

	if (lock < 0 || teardown_scratch(task.dir, err) < 0)
		return -1;
	task.state = TASK_EXITED;
	task.exit_code = 0;
	task.unsaved = false;
	task.discard_at_end = discard;
	task.ended_s = time(NULL);
	str_replace(&task.error, NULL);
	if (discard)
		result_mark_unseen(&task);
	if (task_record_write(&task, err) < 0)
		return -1;
	return discard ? teardown_discard(&task, err) : 0;
}

static int make_clone(const struct task *task, const char *dir, struct err *err)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *base = task_base_dir(&task->project, task->name);
	const struct spawn shell = { .argv = ARGV("sh", "-ec", clone_script, "sh", dir, task->name,
						  base, self) };

	return spawn_check(&shell, NULL, err);
}

static int relay(int stream, struct err *err)
{
	AUTO(pump_free)
	struct pump pump = { {
		[PUMP_OUT] = { .from = STDIN_FILENO, .to = stream },
		[PUMP_BACK] = { .from = stream, .to = STDOUT_FILENO },
	} };

	if (fd_set_nonblocking(stream) < 0 || fd_set_nonblocking(STDOUT_FILENO) < 0)
		return err_sys(err, "cannot set up the connection");
	while (!pump.flows[PUMP_BACK].ended)
		if (pump_step(&pump, err) < 0)
			return -1;
	close(STDOUT_FILENO);
	return 0;
}

/* It waits for the inbox, but ignores its status: a guest too has only the stream to go by. */
static int serve(const char *state_dir, const struct task *task, const char *service,
		 struct err *err)
{
	AUTO_FREE char *program = program_libexec("vmrun-inbox", err);
	AUTO_FREE char *scratch = task_path(task, VM_SCRATCH);
	AUTO_FREE char *log = task_path(task, VM_EVENT_LOG);
	AUTO_FD int events = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	AUTO_FD int ours = -1;
	AUTO_FD int theirs = -1;
	struct spawn inbox = {
		.argv = ARGV(program, service, state_dir, task->project.id, task->name, scratch),
		.fds = { SPAWN_NULL, events, STDERR_FILENO },
		.fd_count = INBOX_STREAM_FD + 1,
	};
	pid_t pid;

	if (events < 0)
		return err_sys(err, "cannot open %s", log);
	if (!program || dir_make(scratch, 0700, err) < 0 || channel_pair(&ours, &theirs, err) < 0)
		return -1;
	inbox.fds[INBOX_STREAM_FD] = theirs;
	pid = spawn_start(&inbox, err);
	close_fd(&theirs);
	return pid < 0 || relay(ours, err) < 0 ? -1 : spawn_wait(pid, err);
}

static int run(const char *command, const char *name, char **rest, struct err *err)
{
	AUTO(places_free) struct places places = { 0 };
	AUTO(task_free) struct task task = { 0 };

	if (places_find(&places, err) < 0)
		return -1;
	if (str_eq(command, "start"))
		return start(places.state, name, rest, err);
	if (str_eq(command, "end"))
		return end(places.state, name, rest[0] && str_eq(rest[0], "--rm"), err);
	if (task_read(places.state, name, &task, err) < 0)
		return -1;
	if (str_eq(command, "clone"))
		return rest[0] ? make_clone(&task, rest[0], err) : err_set(err, USAGE);
	return serve(places.state, &task, command, err);
}

int main(int argc, char **argv)
{
	struct err err;

	signal(SIGPIPE, SIG_IGN);
	if (argc < 3) {
		say(USAGE);
		return 2;
	}
	return run(argv[1], argv[2], argv + 3, &err) < 0 ? say_failure(&err, 1) : 0;
}
