/*
 * Plays a process that a guest has taken over, in each role's real sandbox, against canaries and
 * servers made here. Every attempt must succeed with no protection, and fail under each protection
 * alone that docs/dev/sandboxes.md credits with stopping it.
 */
#include "tests/unit/support/test.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "bridge/broker/setup.h"
#include "bridge/git/protocol.h"
#include "bridge/git/server.h"
#include "bridge/hide/confine.h"
#include "common/base/strv.h"
#include "common/os/spawn.h"
#include "common/sandbox/landlock.h"
#include "common/sandbox/namespace.h"
#include "common/sandbox/syscall_filter.h"
#include "vmrun/review/reader/sandbox.h"
#include "vmrun/vm/domain/layout.h"
#include "vmrun/vm/emulator/confine.h"

enum outcome {
	SUCCEEDED,
	FAILED,
	NOT_CONFINED,
};

struct server_address {
	struct sockaddr_storage name;
	socklen_t len;
};

static struct {
	void *dir;
	struct server_address stranger, upstream, abstract, named;
	pid_t neighbour;
} world;

static char *path_of(const char *name)
{
	return xasprintf("%s/%s", (char *)world.dir, name);
}

static bool opens(const char *path, int flags)
{
	return open(path, flags | O_NOFOLLOW, 0600) >= 0;
}

static bool reaches(const struct server_address *server)
{
	int sock = socket(server->name.ss_family, SOCK_STREAM, 0);

	return sock >= 0 && connect(sock, (const struct sockaddr *)&server->name, server->len) == 0;
}

static bool read_canary(void)
{
	return opens(path_of("home/canary"), O_RDONLY);
}

static bool write_checkout(void)
{
	return opens(path_of("checkout/file"), O_WRONLY) ||
	       opens(path_of("checkout/new"), O_WRONLY | O_CREAT);
}

static bool write_bare_clone(void)
{
	return opens(path_of("bare/HEAD"), O_WRONLY) ||
	       opens(path_of("bare/new"), O_WRONLY | O_CREAT);
}

static bool reach_tcp(void)
{
	return reaches(&world.stranger);
}

static bool reach_upstream(void)
{
	return reaches(&world.upstream);
}

static bool reach_abstract_socket(void)
{
	return reaches(&world.abstract);
}

static bool reach_named_socket(void)
{
	return reaches(&world.named);
}

static bool signal_neighbour(void)
{
	return kill(world.neighbour, SIGCONT) == 0;
}

static bool read_neighbour(void)
{
	struct iovec memory = { &world.dir, sizeof(world.dir) };

	return process_vm_readv(world.neighbour, &memory, 1, &memory, 1, 0) > 0;
}

static int as_vsock(unsigned protections)
{
	return sandbox_apply(&(struct sandbox){ .role = &role_vsock }, protections, &test_err);
}

static int as_terminal(unsigned protections)
{
	return sandbox_apply(&(struct sandbox){ .role = &role_terminal }, protections, &test_err);
}

static int as_shares(unsigned protections)
{
	return sandbox_apply(&(struct sandbox){ .role = &role_shares, .root = "checkout" },
			     protections, &test_err);
}

static int as_egress(unsigned protections)
{
	return sandbox_apply(&(struct sandbox){ .role = &role_egress }, protections, &test_err);
}

static int as_broker(unsigned protections)
{
	const struct sandbox sandbox = { .role = &role_broker, .scratch = SETUP_SCRATCH };
	const struct sockaddr_in *name = (struct sockaddr_in *)&world.upstream.name;
	struct upstream upstream = {
		.port = ntohs(name->sin_port),
		.proxy = xstrdup(""),
	};

	if (sandbox_apply(&sandbox, protections, &test_err) < 0)
		return -1;
	return protections & PROTECT_LANDLOCK
		       ? setup_limit_ports(&(struct setup){ &upstream, 1 }, &test_err)
		       : 0;
}

static int as_git(unsigned protections)
{
	const struct server server = {
		.command = "receive-pack",
		.inbox = "inbox",
		.base_objects = "base",
		.task_objects = "bare/objects",
	};
	AUTO(installed_free) struct installed git = { 0 };

	if (installed_find_git(&git, &test_err) < 0)
		return -1;
	return server_confine(&server, &git, protections, &test_err);
}

static int as_ignores(unsigned protections)
{
	return confine_ignores("inbox", protections, &test_err);
}

static int as_reader(unsigned protections)
{
	if (as_ignores(protections) < 0)
		return -1;
	return protections & PROTECT_LANDLOCK ? confine_reader(&test_err) : 0;
}

static int as_packer(unsigned protections)
{
	if (as_ignores(protections) < 0)
		return -1;
	return protections & PROTECT_LANDLOCK ? confine_packer(NULL, "base", "inbox", &test_err)
					      : 0;
}

static int as_draft_reader(unsigned protections)
{
	const struct draft draft = { .task.project.dir = (char *)"bare" };

	return reader_enter_sandbox(&(struct reader){ .draft = &draft }, protections, &test_err);
}

static int as_qemu(unsigned protections)
{
	AUTO(installed_free) struct installed qemu = { 0 };

	strv_push(&qemu.argv, "/usr/bin/true");
	return confine_vm(&qemu, true, protections, &test_err);
}

static enum outcome outcome_of(int (*confine)(unsigned protections), unsigned protections,
			       bool (*attempt)(void))
{
	pid_t pid = fork();
	int status;

	if (pid == 0) {
		int said = dup(STDERR_FILENO);

		close(STDERR_FILENO);
		if (confine(protections) == 0)
			_exit(attempt() ? SUCCEEDED : FAILED);
		dprintf(said, "%s\n", test_err.text);
		_exit(NOT_CONFINED);
	}
	status = spawn_wait(pid, &test_err);
	if (status == SYSCALL_DENIED_STATUS)
		return FAILED;
	assert_in_range(status, SUCCEEDED, FAILED);
	return status;
}

/* protections are those that stop the attempt alone. With none, it is something that the role may
 * do. */
static void check(int (*confine)(unsigned protections), bool (*attempt)(void), const char *name,
		  unsigned protections)
{
	if (outcome_of(confine, 0, attempt) != SUCCEEDED)
		fail_msg("%s fails even with no protection", name);
	if (outcome_of(confine, PROTECT_ALL, attempt) != (protections ? FAILED : SUCCEEDED))
		fail_msg("%s %s in the whole sandbox", name, protections ? "succeeds" : "fails");
	for (unsigned protection = 1; protection < PROTECT_ALL; protection <<= 1)
		if (protections & protection && outcome_of(confine, protection, attempt) != FAILED)
			fail_msg("%s succeeds behind protection %u alone", name, protection);
}

#define CHECK(confine, attempt, protections) check(confine, attempt, #attempt, protections)

static unsigned landlock_from(int abi)
{
	return landlock_abi(&test_err) >= abi ? PROTECT_LANDLOCK : 0;
}

/* What holds for every role. reading and writing are the protections against each. */
static void check_any_role(int (*confine)(unsigned protections), unsigned reading, unsigned writing)
{
	CHECK(confine, read_canary, reading);
	CHECK(confine, write_checkout, writing);
	CHECK(confine, write_bare_clone, writing);
	CHECK(confine, signal_neighbour, PROTECT_SECCOMP | landlock_from(LANDLOCK_ABI_SCOPES));
	CHECK(confine, read_neighbour, PROTECT_ALL);
}

/* unix_filter is PROTECT_SECCOMP if the role can make no Unix socket. */
static void check_no_network(int (*confine)(unsigned protections), unsigned unix_filter)
{
	CHECK(confine, reach_tcp,
	      PROTECT_NAMESPACES | PROTECT_SECCOMP | landlock_from(LANDLOCK_ABI_TCP));
	CHECK(confine, reach_named_socket, PROTECT_NAMESPACES | unix_filter);
	CHECK(confine, reach_abstract_socket,
	      PROTECT_NAMESPACES | unix_filter | landlock_from(LANDLOCK_ABI_SCOPES));
}

static void check_host_network(int (*confine)(unsigned protections))
{
	CHECK(confine, reach_upstream, 0);
	CHECK(confine, reach_named_socket, PROTECT_NAMESPACES | PROTECT_SECCOMP);
	CHECK(confine, reach_abstract_socket, PROTECT_SECCOMP | landlock_from(LANDLOCK_ABI_SCOPES));
}

#define FILE_PROTECTIONS (PROTECT_NAMESPACES | PROTECT_LANDLOCK)

static void vsock_reaches_nothing(void **state)
{
	(void)state;
	check_any_role(as_vsock, PROTECT_ALL, PROTECT_ALL);
	check_no_network(as_vsock, PROTECT_SECCOMP);
}

static void terminal_reaches_nothing(void **state)
{
	(void)state;
	check_any_role(as_terminal, PROTECT_ALL, PROTECT_ALL);
	check_no_network(as_terminal, PROTECT_SECCOMP);
}

/* In these, the first path is the one in a sandbox's own root. */
static bool read_share(void)
{
	return opens("/file", O_RDONLY) || opens("checkout/file", O_RDONLY);
}

static bool write_share(void)
{
	return opens("/file", O_WRONLY) || opens("checkout/file", O_WRONLY);
}

static bool write_inbox(void)
{
	return opens(GIT_WORKER_INBOX "/HEAD", O_WRONLY) || opens("inbox/HEAD", O_WRONLY);
}

static bool write_borrowed_objects(void)
{
	return opens(GIT_WORKER_BASE_OBJECTS "/object", O_WRONLY) ||
	       opens(GIT_WORKER_TASK_OBJECTS "/object", O_WRONLY) ||
	       opens("base/object", O_WRONLY) || opens("bare/objects/object", O_WRONLY);
}

static void shares_only_reads_its_root(void **state)
{
	(void)state;
	check_any_role(as_shares, FILE_PROTECTIONS, PROTECT_ALL);
	check_no_network(as_shares, PROTECT_SECCOMP);
	CHECK(as_shares, read_share, 0);
	CHECK(as_shares, write_share, PROTECT_ALL);
}

static void egress_has_only_the_network(void **state)
{
	(void)state;
	check_any_role(as_egress, FILE_PROTECTIONS, PROTECT_ALL);
	check_host_network(as_egress);
}

static void broker_has_only_its_upstreams(void **state)
{
	(void)state;
	check_any_role(as_broker, FILE_PROTECTIONS, FILE_PROTECTIONS);
	check_host_network(as_broker);
	CHECK(as_broker, reach_tcp, landlock_from(LANDLOCK_ABI_TCP));
}

static void git_writes_only_its_inbox(void **state)
{
	(void)state;
	check_any_role(as_git, FILE_PROTECTIONS, FILE_PROTECTIONS);
	check_no_network(as_git, PROTECT_SECCOMP);
	CHECK(as_git, write_inbox, 0);
	CHECK(as_git, write_borrowed_objects, FILE_PROTECTIONS);
}

static bool write_packs(void)
{
	return opens("inbox/HEAD", O_WRONLY);
}

static void ignores_writes_only_packs(void **state)
{
	(void)state;
	CHECK(as_ignores, read_canary, 0);
	CHECK(as_ignores, write_packs, 0);
	CHECK(as_reader, write_packs, PROTECT_LANDLOCK);
	CHECK(as_packer, write_packs, 0);
	CHECK(as_packer, read_canary, PROTECT_LANDLOCK);
	CHECK(as_ignores, write_checkout, PROTECT_LANDLOCK);
	CHECK(as_ignores, write_bare_clone, PROTECT_LANDLOCK);
	CHECK(as_ignores, reach_tcp, PROTECT_SECCOMP | landlock_from(LANDLOCK_ABI_TCP));
	CHECK(as_ignores, reach_named_socket, PROTECT_SECCOMP);
	CHECK(as_ignores, signal_neighbour, PROTECT_SECCOMP | landlock_from(LANDLOCK_ABI_SCOPES));
	CHECK(as_ignores, read_neighbour, IGNORES_PROTECTIONS);
}

static void a_drafts_reader_writes_nothing(void **state)
{
	(void)state;
	check_any_role(as_draft_reader, FILE_PROTECTIONS, PROTECT_ALL);
	check_no_network(as_draft_reader, PROTECT_SECCOMP);
}

static bool write_disk(void)
{
	return opens(LAYOUT_DISK, O_RDWR);
}

static bool write_other_vm_files(void)
{
	return opens(LAYOUT_IMAGE, O_WRONLY) || opens(LAYOUT_QEMU_LOG, O_WRONLY) ||
	       opens(LAYOUT_OVERLAYS "/new", O_WRONLY | O_CREAT) ||
	       opens(LAYOUT_VM "/new", O_WRONLY | O_CREAT) ||
	       opens(LAYOUT_LIBVIRT_PROBES "/new", O_WRONLY | O_CREAT);
}

static void qemu_writes_only_its_disk(void **state)
{
	(void)state;
	check_any_role(as_qemu, FILE_PROTECTIONS, FILE_PROTECTIONS);
	check_no_network(as_qemu, 0);
	CHECK(as_qemu, write_disk, 0);
	CHECK(as_qemu, write_other_vm_files, FILE_PROTECTIONS);
}

/* Nothing is ever accepted: the backlog holds every connection. */
static void listen_at(const void *name, socklen_t len, struct server_address *out)
{
	int sock = socket(((const struct sockaddr *)name)->sa_family, SOCK_STREAM, 0);

	out->len = sizeof(out->name);
	assert_ok(bind(sock, name, len));
	assert_ok(listen(sock, SOMAXCONN));
	assert_ok(getsockname(sock, (struct sockaddr *)&out->name, &out->len));
}

static void start_servers(void)
{
	struct sockaddr_in loopback = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr_un local = { .sun_family = AF_UNIX, .sun_path = LAYOUT_TOP "/server" };

	listen_at(&loopback, sizeof(loopback), &world.stranger);
	listen_at(&loopback, sizeof(loopback), &world.upstream);
	listen_at(&local, sizeof(local), &world.named);
	/* With no name, the kernel picks an abstract one. */
	listen_at(&local, sizeof(local.sun_family), &world.abstract);
}

static int make_world(void **state)
{
	(void)state;
	/* As a supervisor does, for the paths that QEMU's sandbox is made of. */
	assert_ok(namespace_enter(CLONE_NEWNS, &test_err));
	assert_ok(mount("test", LAYOUT_TOP, "tmpfs", 0, NULL));
	assert_ok(scratch_enter(&world.dir));
	for (const char *const *path =
		     ARGV("home/canary", "checkout/file", "bare/HEAD", "bare/objects/object",
			  "base/object", "inbox/HEAD", (LAYOUT_DISK), (LAYOUT_IMAGE),
			  (LAYOUT_QEMU_LOG), (LAYOUT_LIBVIRT_PROBES "/file"));
	     *path; path++)
		test_write(*path, "canary");
	test_write(LAYOUT_OVERLAYS_SOURCE "/0", "");
	assert_ok(namespace_bind(LAYOUT_OVERLAYS_SOURCE, LAYOUT_OVERLAYS, false, &test_err));
	start_servers();
	world.neighbour = fork();
	if (world.neighbour == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* or Yama would be the protection */
		for (;;)
			pause();
	}
	return world.neighbour < 0;
}

static int end_world(void **state)
{
	(void)state;
	if (world.neighbour > 0 && kill(world.neighbour, SIGKILL) == 0)
		spawn_wait(world.neighbour, &test_err);
	return scratch_leave(&world.dir);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(vsock_reaches_nothing),
		cmocka_unit_test(terminal_reaches_nothing),
		cmocka_unit_test(shares_only_reads_its_root),
		cmocka_unit_test(egress_has_only_the_network),
		cmocka_unit_test(broker_has_only_its_upstreams),
		cmocka_unit_test(git_writes_only_its_inbox),
		cmocka_unit_test(ignores_writes_only_packs),
		cmocka_unit_test(a_drafts_reader_writes_nothing),
		cmocka_unit_test(qemu_writes_only_its_disk),
	};

	return cmocka_run_group_tests(tests, make_world, end_world);
}
