#include "tests/unit/vmrun/vm/inbox/rig.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/wire/channel.h"
#include "common/wire/pktline.h"
#include "vmrun/state/project/seed.h"

struct rig rig;

int rig_leave(void **state)
{
	project_free(&rig.project);
	buf_free(&rig.said);
	buf_free(&rig.events);
	return scratch_leave(state);
}

void rig_make_user(void)
{
	test_git_init("user");
	test_git_commit("user", "old/file", "old\n");
	test_git_commit("user", "README", "hello\n");
}

static void make_guest(const char *dir, const char *task, const struct msg *clone)
{
	AUTO_FREE char *alternates = xasprintf("%s/.git/objects/info/alternates", dir);
	AUTO_FREE char *objects = xasprintf("%s/bases/%s/objects\n", rig.project.dir, task);
	AUTO_FREE char *shallow = xasprintf("%s/.git/shallow", dir);
	AUTO_FREE char *boundary = NULL;

	test_git_init(dir);
	test_write(alternates, objects);
	if (msg_get(clone, "shallow")) {
		boundary = xasprintf("%s\n", msg_get(clone, "shallow"));
		test_write(shallow, boundary);
	}
	if (msg_get_u64(clone, "partial", 0)) {
		test_git(dir, "config", "remote.base.promisor", "true");
		test_git(dir, "sparse-checkout", "set");
	}
	if (rig.base)
		test_git(dir, "reset", "-q", "--hard", rig.base);
}

void rig_launch(const char *checkout_dir, const char *task, const char *guest_dir)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(seed_free)
	struct seed seed = { .project = &rig.project, .checkout = &checkout, .task = task };
	AUTO_FREE char *state_dir = NULL;
	bool has_commit = test_git_status(checkout_dir, "rev-parse", "-q", "--verify", "HEAD") == 0;

	assert_ok(dir_make("state", 0700, &test_err));
	assert_ok(dir_make("scratch", 0700, &test_err));
	state_dir = realpath("state", NULL);
	rig.base = has_commit ? test_git(checkout_dir, "rev-parse", "HEAD") : NULL;
	project_free(&rig.project);
	assert_ok(checkout_open(checkout_dir, &checkout, &test_err));
	project_for_checkout(state_dir, &checkout, &rig.project);
	assert_ok(project_create(&rig.project, &checkout, &test_err));
	seed.base = rig.base;
	assert_ok(seed_task(&seed, &test_err));
	make_guest(guest_dir, task, &seed.request);
}

void rig_start(void)
{
	rig_make_user();
	rig_launch("user", "t", "guest");
}

struct connection rig_connect(const char *service, const char *task)
{
	AUTO_FREE char *program = program_libexec("vmrun-inbox", &test_err);
	AUTO_FREE char *state_dir = realpath("state", NULL);
	AUTO_FREE char *scratch_dir = realpath("scratch", NULL);
	struct connection connection = {
		.events = memfd_create("events", MFD_CLOEXEC),
		.said = memfd_create("said", MFD_CLOEXEC),
	};
	AUTO_FD int theirs = -1;
	struct spawn inbox = {
		.argv = ARGV(program, service, state_dir, rig.project.id, task, scratch_dir),
		.fds = { SPAWN_NULL, connection.events, STDERR_FILENO },
		.fd_count = 4,
	};
	char first;

	assert_non_null(program);
	assert_ok(channel_pair(&connection.stream, &theirs, &test_err));
	inbox.fds[3] = theirs;
	connection.inbox = spawn_start(&inbox, &test_err);
	assert_ok(connection.inbox);
	close_fd(&theirs);
	assert_int_equal(recv(connection.stream, &first, 1, MSG_PEEK), 1);
	return connection;
}

void rig_start_git(struct connection *connection, const char *dir, const char *const *args)
{
	AUTO(strv_free) struct strv argv = { 0 };
	struct spawn git = {
		.dir = dir,
		.fds = { SPAWN_NULL, connection->said, connection->said, connection->stream },
		.fd_count = 4,
	};

	strv_push(&argv, "git");
	strv_extend(&argv, args);
	git.argv = strv_array(&argv);
	connection->git = spawn_start(&git, &test_err);
	assert_ok(connection->git);
	close_fd(&connection->stream);
}

static void drain(int *fd, struct buf *out)
{
	buf_truncate(out, 0);
	lseek(*fd, 0, SEEK_SET);
	while (fd_read_some(*fd, out, BUFSIZ) > 0)
		continue;
	close_fd(fd);
}

int rig_finish(struct connection *connection)
{
	int status = connection->git ? spawn_wait(connection->git, &test_err) : 0;

	drain(&connection->said, &rig.said);
	assert_in_range(spawn_wait(connection->inbox, &test_err), 0, 1);
	drain(&connection->events, &rig.events);
	return status;
}

int rig_git(const char *const *args)
{
	struct connection connection = rig_connect(strcmp(args[0], "push") ? "fetch" : "push", "t");

	rig_start_git(&connection, "guest", args);
	return rig_finish(&connection);
}

void rig_push_raw(const char *const *updates)
{
	static const char empty_pack[] = "PACK\0\0\0\2\0\0\0\0"
					 "\x02\x9d\x08\x82\x3b\xd8\xa8\xea\xb5\x10"
					 "\xad\x6a\xc7\x5c\x82\x3c\xfd\x3e\xd3\x1e";
	static const char features[] = "\0report-status side-band-64k";
	struct connection connection = rig_connect("push", "t");
	AUTO(buf_free) struct buf wire = { 0 };

	for (; *updates; updates++) {
		buf_printf(&wire, "%04zx%s",
			   PKTLINE_HEADER_LEN + strlen(*updates) + sizeof(features), *updates);
		buf_append(&wire, features, sizeof(features));
	}
	buf_puts(&wire, PKTLINE_FLUSH);
	buf_append(&wire, empty_pack, sizeof(empty_pack) - 1);
	assert_int_equal(fd_write_all(connection.stream, wire.data, wire.len), 0);
	close_fd(&connection.said);
	connection.said = connection.stream;
	rig_finish(&connection);
	for (size_t i = 0; i < rig.said.len; i++)
		if (rig.said.data[i] == '\0')
			rig.said.data[i] = ' ';
}

static void assert_no_inbox_is_left(void)
{
	AUTO(strv_free) struct strv left = { 0 };

	assert_ok(dir_list("scratch/", &left, &test_err));
	assert_int_equal(left.len, 0);
}

static void assert_one_event(const char *part)
{
	assert_contains(buf_str(&rig.events), part);
	assert_int_equal(strcspn(buf_str(&rig.events), "\n") + 1, rig.events.len);
}

void rig_check_pushed(const char *const *args)
{
	if (rig_git(args) != 0)
		fail_msg("the push failed: %s", buf_str(&rig.said));
	assert_one_event("\"event\":\"push\"");
	assert_no_inbox_is_left();
}

static char *refs_and_packs(void)
{
	AUTO_FREE char *objects = project_task_objects(&rig.project, "t");
	AUTO_FREE char *pack_dir = xasprintf("%s/pack", objects);
	AUTO(strv_free) struct strv packs = { 0 };
	struct buf text = { 0 };

	buf_puts(&text, test_git(rig.project.bare_clone, "for-each-ref"));
	assert_ok(dir_list(pack_dir, &packs, &test_err));
	for (size_t i = 0; i < packs.len; i++)
		buf_printf(&text, "\n%s", packs.items[i]);
	return buf_take(&text);
}

void rig_check_refused(const char *reason, const char *const *args)
{
	AUTO_FREE char *before = refs_and_packs();
	AUTO_FREE char *after = NULL;
	int status = rig_git(args);

	assert_contains(buf_str(&rig.said), reason);
	assert_int_not_equal(status, 0);
	assert_one_event("\"event\":\"push-refused\"");
	after = refs_and_packs();
	assert_string_equal(after, before);
	assert_no_inbox_is_left();
}

const char *rig_tip(const char *ref)
{
	return test_git(rig.project.bare_clone, "for-each-ref", "--format=%(objectname)", ref);
}
