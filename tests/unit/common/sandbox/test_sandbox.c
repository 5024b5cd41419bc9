/* Confinement cannot be undone, so each case runs in a child, whose exit status is its verdict. */
#include "tests/unit/support/test.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/openat2.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/sandbox/namespace.h"
#include "common/sandbox/sandbox.h"
#include "common/sandbox/syscall_filter.h"

#define ORDINARY_ID 4321

/* cmocka's assertions would carry on with the next test inside the child. */
#define require(condition) require_at(condition, #condition, __LINE__)

static void require_at(bool holds, const char *condition, int line)
{
	if (holds)
		return;
	fprintf(stderr, "line %d: %s (%s; %s)\n", line, condition, strerror(errno), test_err.text);
	_exit(1);
}

static pid_t start(void (*body)(void))
{
	pid_t pid = fork();

	if (pid == 0) {
		body();
		_exit(0);
	}
	return pid;
}

static bool passes(void (*body)(void))
{
	return spawn_wait(start(body), &test_err) == 0;
}

static bool holds(const char *path, const char *content)
{
	AUTO(buf_free) struct buf text = { 0 };

	return file_read(path, 100, &text, &test_err) == 0 && str_eq(buf_str(&text), content);
}

static bool is_read_only(const char *path)
{
	return file_write(path, "x", 1, 0644, &test_err) < 0 && test_err.code == EROFS;
}

/* By the one call that the shares worker's filter lets through. */
static bool cannot_open_to_write(const char *path)
{
	struct open_how how = { .flags = O_WRONLY };

	return syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how)) < 0 && errno == EROFS;
}

static void make_folders(void)
{
	test_write("canary", "secret");
	test_write("ro/file", "ro");
	test_write("ro/inner/covered", "");
	test_write("rw/file", "rw");
	test_write("root/file", "root");
}

static void confined_to_binds(void)
{
	AUTO_FREE char *canary = realpath("canary", NULL);
	const struct sandbox_bind binds[] = {
		{ .source = "ro", .target = "/a/ro" },
		{ .source = "rw", .target = "/a/ro/inner", .writable = true },
		{ .source = "rw/file", .target = "/b/file" },
	};
	struct sandbox sandbox = { .role = &role_vsock,
				   .binds = binds,
				   .bind_count = ARRAY_LEN(binds) };

	require(sandbox_apply(&sandbox, PROTECT_NAMESPACES, &test_err) == 0);
	require(!file_exists(canary) && !file_exists("canary") && !file_exists("/a/ro/../canary"));
	require(!file_exists("/proc") && !file_exists("/../proc") && !file_exists("/usr"));
	require(holds("/a/ro/file", "ro") && holds("/b/file", "rw"));
	require(is_read_only("/a/ro/file") && is_read_only("/b/file") && is_read_only("/new"));
	require(file_write("/a/ro/inner/made", "made", 4, 0644, &test_err) == 0);
	require(mount(NULL, "/a/ro", NULL, MS_REMOUNT | MS_BIND, NULL) < 0 && errno == EPERM);
	require(unshare(CLONE_NEWUSER) < 0);
	require(geteuid() != 0 && prctl(PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L) == 1);
}

static void sees_only_its_binds(void **state)
{
	(void)state;
	make_folders();
	assert_true(passes(confined_to_binds));
	assert_true(holds("rw/made", "made"));
}

static void confined_as_ordinary_user(void)
{
	require(setgroups(0, NULL) == 0 && setgid(ORDINARY_ID) == 0 && setuid(ORDINARY_ID) == 0);
	require(prctl(PR_SET_DUMPABLE, 1L) == 0); /* as an exec would */
	confined_to_binds();
	require(geteuid() == ORDINARY_ID);
}

static void works_without_root(void **state)
{
	(void)state;
	make_folders();
	if (geteuid() != 0 || chown("rw", ORDINARY_ID, ORDINARY_ID) < 0)
		skip();
	assert_ok(chmod(".", 0755));
	assert_true(passes(confined_as_ordinary_user));
}

static void without_network(void)
{
	struct ifreq loopback = { .ifr_name = "lo" };
	struct ifconf addresses = { 0 };
	int fd;

	require(sandbox_apply(&(struct sandbox){ .role = &role_vsock }, PROTECT_NAMESPACES,
			      &test_err) == 0);
	fd = socket(AF_INET, SOCK_DGRAM, 0);
	require(ioctl(fd, SIOCGIFFLAGS, &loopback) == 0 && !(loopback.ifr_flags & IFF_UP));
	require(ioctl(fd, SIOCGIFCONF, &addresses) == 0 && addresses.ifc_len == 0);
}

static void has_no_interface_up(void **state)
{
	(void)state;
	assert_true(passes(without_network));
}

static void running_git(void)
{
	const struct sandbox_bind bind = { .source = "rw", .target = "/rw", .writable = true };
	struct sandbox sandbox = { .role = &role_git, .binds = &bind, .bind_count = 1 };

	require(sandbox_enter(&sandbox, &test_err) == 0);
	require(!file_exists("/etc/passwd") && !file_exists("/proc") && is_read_only("/usr/new"));
	execle("/bin/sh", "sh", "-c", "git init --bare /rw/git >/dev/null 2>&1", NULL,
	       ARGV("PATH=/usr/bin"));
	require(false);
}

static void runs_programs(void **state)
{
	(void)state;
	make_folders();
	assert_true(passes(running_git));
	assert_true(file_exists("rw/git/HEAD"));
}

static void missing_source(void)
{
	const struct sandbox_bind bind = { .source = "/no/such/folder" };

	require(sandbox_apply(
			&(struct sandbox){ .role = &role_vsock, .binds = &bind, .bind_count = 1 },
			PROTECT_NAMESPACES, &test_err) < 0);
	require(strstr(test_err.text, "cannot bind /no/such/folder"));
}

static void without_user_namespaces(void)
{
	require(sandbox_apply(&(struct sandbox){ .role = &role_vsock }, PROTECT_NAMESPACES,
			      &test_err) == 0);
	require(namespace_enter(0, &test_err) < 0);
	require(strstr(test_err.text, "sysctl user.max_user_namespaces"));
}

static void explains_failures(void **state)
{
	(void)state;
	assert_true(passes(missing_source));
	assert_true(passes(without_user_namespaces));
}

static void enter_as_vsock(void)
{
	require(sandbox_enter(&(struct sandbox){ .role = &role_vsock }, &test_err) == 0);
}

static void making_a_folder(void)
{
	require(dup2(open("said", O_WRONLY | O_CREAT, 0600), STDERR_FILENO) >= 0);
	enter_as_vsock();
	mkdir("/new", 0700);
}

static void names_a_denied_call(void **state)
{
	AUTO(buf_free) struct buf said = { 0 };

	(void)state;
	assert_int_equal(spawn_wait(start(making_a_folder), &test_err), SYSCALL_DENIED_STATUS);
	assert_ok(file_read("said", 1000, &said, &test_err));
	assert_contains(buf_str(&said), ": its sandbox denied the system call mkdir\n");
}

static void within_limits(void)
{
	const long fchmodat2 = 452; /* of Linux 6.6 */
	struct rlimit limit;

	enter_as_vsock();
	require(getrlimit(RLIMIT_CORE, &limit) == 0 && limit.rlim_max <= 1);
	require(getrlimit(RLIMIT_NPROC, &limit) == 0 && limit.rlim_max == 1);
	require(syscall(fchmodat2, AT_FDCWD, "/", 0700, 0) < 0 && errno == ENOSYS);
}

static void limits_resources_and_hides_newer_calls(void **state)
{
	(void)state;
	assert_true(passes(within_limits));
}

static void binding_descriptors(void)
{
	AUTO_FREE char *outer = xasprintf("/proc/self/fd/%d", open("ro", O_PATH));
	AUTO_FREE char *inner = NULL;

	require(namespace_enter(CLONE_NEWNS, &test_err) == 0);
	inner = xasprintf("/proc/self/fd/%d", open("rw", O_PATH));
	require(namespace_bind(inner, "ro/inner", true, &test_err) == 0);
	require(namespace_bind(outer, "new/target", false, &test_err) == 0);
	require(holds("new/target/inner/file", "rw") && is_read_only("new/target/inner/file"));
}

static void binds_descriptors_recursively(void **state)
{
	(void)state;
	make_folders();
	assert_true(passes(binding_descriptors));
}

/* The supervisor and its worker take turns, over the two ends of this. */
static int turns[2];

static void pass_turn(int end)
{
	char byte = 0;

	require(write(end, &byte, 1) == 1 && read(end, &byte, 1) == 1);
}

static void worker(void)
{
	close(turns[0]);
	require(sandbox_enter(&(struct sandbox){ .role = &role_shares, .root = "root" },
			      &test_err) == 0);
	require(holds("/early/inner/file", "rw") && cannot_open_to_write("/early/file"));
	require(!file_exists("/late"));
	pass_turn(turns[1]);
	require(holds("/late/inner/file", "rw") && cannot_open_to_write("/late/inner/file"));
	require(!file_exists("/early/file"));
	pass_turn(turns[1]);
	require(!file_exists("/late"));
}

static void supervisor(void)
{
	char byte = 0;
	pid_t pid;

	require(mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0);
	require(mount("tmpfs", "root", "tmpfs", 0, NULL) == 0);
	require(mount(NULL, "root", NULL, MS_SHARED, NULL) == 0);
	require(namespace_bind("rw", "ro/inner", true, &test_err) == 0);
	require(namespace_bind("ro", "root/early", false, &test_err) == 0);
	require(socketpair(AF_UNIX, SOCK_STREAM, 0, turns) == 0);
	pid = start(worker);
	close(turns[1]);
	require(read(turns[0], &byte, 1) == 1);
	require(namespace_bind("ro", "root/late", false, &test_err) == 0);
	require(umount2("root/early", MNT_DETACH) == 0);
	pass_turn(turns[0]);
	require(umount2("root/late", MNT_DETACH) == 0 && rmdir("root/late") == 0);
	require(write(turns[0], &byte, 1) == 1 && spawn_wait(pid, &test_err) == 0);
}

#define RACES 40
#define RACING_MOUNTS 100

static void racing_worker(void)
{
	require(sandbox_enter(&(struct sandbox){ .role = &role_shares, .root = "root" },
			      &test_err) == 0);
	pass_turn(turns[1]);
	for (int i = 0; i < RACING_MOUNTS; i++) {
		AUTO_FREE char *path = xasprintf("/%d/file", i);

		require(file_exists(path));
	}
}

/* As on a resume, where the shares are attached at once. */
static void mount_while_a_worker_starts(void)
{
	char byte = 0;
	pid_t pid;

	require(mount("tmpfs", "root", "tmpfs", 0, NULL) == 0);
	require(mount(NULL, "root", NULL, MS_SHARED, NULL) == 0);
	require(socketpair(AF_UNIX, SOCK_STREAM, 0, turns) == 0);
	pid = start(racing_worker);
	close(turns[1]);
	for (int i = 0; i < RACING_MOUNTS; i++) {
		AUTO_FREE char *path = xasprintf("root/%d", i);

		require(namespace_bind("ro", path, false, &test_err) == 0);
	}
	require(read(turns[0], &byte, 1) == 1 && write(turns[0], &byte, 1) == 1);
	require(spawn_wait(pid, &test_err) == 0 && umount2("root", MNT_DETACH) == 0);
	close(turns[0]);
}

static void hasty_supervisor(void)
{
	require(mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0);
	for (int i = 0; i < RACES; i++)
		mount_while_a_worker_starts();
}

static void in_vm_namespaces(void)
{
	require(namespace_enter(CLONE_NEWNS | CLONE_NEWPID, &test_err) == 0);
	require(passes(supervisor));
}

static void in_hasty_vm_namespaces(void)
{
	require(namespace_enter(CLONE_NEWNS | CLONE_NEWPID, &test_err) == 0);
	require(passes(hasty_supervisor));
}

static void root_follows_the_supervisors_mounts(void **state)
{
	(void)state;
	make_folders();
	assert_true(passes(in_vm_namespaces));
	assert_true(passes(in_hasty_vm_namespaces));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(sees_only_its_binds),
		scratch_test(works_without_root),
		scratch_test(has_no_interface_up),
		scratch_test(runs_programs),
		scratch_test(explains_failures),
		scratch_test(names_a_denied_call),
		scratch_test(limits_resources_and_hides_newer_calls),
		scratch_test(binds_descriptors_recursively),
		scratch_test(root_follows_the_supervisors_mounts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
