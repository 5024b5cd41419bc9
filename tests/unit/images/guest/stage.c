#include "tests/unit/images/guest/stage.h"

#include <fcntl.h>
#include <signal.h>

#include "common/limits/limits.h"
#include "common/os/dir.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/wire/channel.h"
#include "common/wire/guest.h"
#include "images/guest/save/start_time.h"
#include "tests/unit/images/guest/account.h"

struct stage stage;

static struct user user;
static struct strv paths;
static const char *temp_dirs[2];
static pid_t inbox_pid;

static const char *absolute(const char *name)
{
	AUTO_FREE char *here = realpath(".", NULL);

	strv_push_owned(&paths, xasprintf("%s/%s", here, name));
	return paths.items[paths.len - 1];
}

static void await_inbox(void)
{
	struct err ignored;

	if (inbox_pid > 0)
		spawn_wait(inbox_pid, &ignored);
	inbox_pid = 0;
}

int stage_leave(void **state)
{
	await_inbox();
	strv_free(&paths);
	save_result_free(&stage.result);
	stage = (struct stage){ 0 };
	return scratch_leave(state);
}

static int connect_to(const char *service)
{
	AUTO_FREE char *program = program_libexec("vmrun-inbox", &test_err);
	AUTO_FD int events = open("events", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	AUTO_FD int theirs = -1;
	struct spawn inbox = {
		.argv = ARGV(program, service, absolute("state"), "p", "t", absolute("scratch")),
		.fds = { SPAWN_NULL, events, STDERR_FILENO },
		.fd_count = 4,
	};
	int ours;

	await_inbox();
	assert_ok(channel_pair(&ours, &theirs, &test_err));
	inbox.fds[3] = theirs;
	inbox_pid = spawn_start(&inbox, &test_err);
	assert_ok(inbox_pid);
	return ours;
}

static int dial(uint32_t port, struct err *err)
{
	(void)err;
	assert_int_equal(port, HOST_PORT_GIT_SAVE);
	stage.connections++;
	return connect_to("save");
}

static void run_script(const char *dir, const char *script)
{
	const struct spawn sh = { .argv = ARGV("sh", "-ec", script), .dir = dir };

	assert_ok(spawn_check(&sh, NULL, &test_err));
}

void stage_sh(const char *script)
{
	run_script("guest", script);
}

void stage_give(const char *dir, const char *name)
{
	AUTO_FREE char *ref = xasprintf("refs/vmrun/t/%s", name);

	test_git(PROJECT "/base.git", "fetch", "-q", "--update-shallow", absolute(dir),
		 "+HEAD:pin");
	test_git(BARE, "update-ref", ref, test_git(dir, "rev-parse", "HEAD"));
}

void stage_launch(void)
{
	signal(SIGPIPE, SIG_IGN);
	if (access("user", F_OK) < 0) {
		test_git_init("user");
		test_git_commit("user", "dir/file", "file\n");
		test_git_commit("user", "README", "hello\n");
	}
	run_script(
		".",
		"mkdir -p scratch run home tmp " PACKS "\n"
		"git init -q --template= -b work guest\n"
		"printf '[remote \"origin\"]\\n\\turl = vsock://host/repo\\n' >>guest/.git/config\n"
		"echo $PWD/" PROJECT "/base.git/objects >guest/.git/objects/info/alternates\n"
		"cd " PROJECT "\n"
		"git init -q --template= --bare base.git\n"
		"git init -q --template= --bare -b t/latest clone.git\n"
		"printf '%s\\n' ../../base.git/objects ../../objects/t "
		">clone.git/objects/info/alternates");
	user = account_current(absolute("home"));
	temp_dirs[0] = absolute("tmp");
	setenv("HOME", user.home, 1);
	setenv("TMP", temp_dirs[0], 1);
	limits_adopt(&(struct strv){ 0 });
	stage = (struct stage){ .saver = { .user = &user,
					   .scope = { .clone = absolute("guest"),
						      .home = user.home,
						      .temp_dirs = temp_dirs },
					   .save_repo_dir = absolute("save-repo"),
					   .run_dir = absolute("run"),
					   .dial = dial } };
	if (test_git_status("user", "rev-parse", "-q", "--verify", "HEAD") == 0) {
		stage.base = test_git("user", "rev-parse", "HEAD");
		stage_give("user", "base");
		test_git(BARE, "update-ref", "refs/vmrun/t/start", stage.base);
		test_git(BARE, "update-ref", "refs/heads/t/latest", stage.base);
		test_git("guest", "update-ref", "refs/remotes/origin/base", stage.base);
		test_git("guest", "reset", "-q", "--hard", stage.base);
	}
	save_note_new_clone(&stage.saver, stage.base);
	stage_start();
}

void stage_start(void)
{
	start_time_mark("start");
	stage.saver.scope.start = start_time_read("start");
}

void stage_limit(const char *spec)
{
	AUTO(strv_free) struct strv limits = { 0 };

	assert_ok(limits_set(&limits, spec, &test_err));
	limits_adopt(&limits);
}

int stage_try_save(void)
{
	int result = save_now(&stage.saver, &stage.result, &test_err);

	await_inbox();
	if (result == 0)
		assert_bare(stage.result.latest.hex, "for-each-ref", "--format=%(objectname)",
			    "refs/heads/t/latest");
	return result;
}

const char *stage_save(void)
{
	assert_ok(stage_try_save());
	return test_git(BARE, "for-each-ref", "--format=%(objectname)", "refs/heads/t/latest");
}

int stage_git(const char *service, const char *const *args)
{
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO_FD int stream = connect_to(service);
	AUTO_FD int said = open("said", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	struct spawn git = { .dir = "guest",
			     .fds = { SPAWN_NULL, said, said, stream },
			     .fd_count = 4 };
	pid_t pid;

	strv_push(&argv, "git");
	strv_extend(&argv, args);
	git.argv = strv_array(&argv);
	pid = spawn_start(&git, &test_err);
	close_fd(&stream);
	await_inbox();
	return spawn_wait(pid, &test_err);
}

const char *stage_saved(void)
{
	return test_git(BARE, "for-each-ref", "--format=%(refname:lstrip=4)", "refs/heads/t/saved");
}

const char *stage_files(const char *commit)
{
	return test_git(BARE, "ls-tree", "-r", "--name-only", commit);
}
