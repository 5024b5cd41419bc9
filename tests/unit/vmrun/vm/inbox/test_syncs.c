/* git takes a listed ref for a safe one, so an inbox must sync the refs before it lists them. */
#include <sys/syscall.h>

#include "tests/unit/vmrun/vm/inbox/rig.h"
#include "vmrun/vm/inbox/inbox.h"

static struct buf synced; /* one path to a line */

/* Takes the place of the C library's, in this program. */
int fsync(int fd)
{
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
	AUTO_FREE char *path = realpath(link, NULL);

	buf_printf(&synced, "%s\n", path ?: "");
	return (int)syscall(SYS_fsync, fd);
}

static void open_inbox(const char *service)
{
	const struct client client = { service_find(service), &rig.project, "t" };
	AUTO(inbox_remove) struct inbox inbox = { 0 };

	buf_free(&synced);
	assert_ok(inbox_create(&client, "scratch", &inbox, &test_err));
}

static void refs_are_synced_before_a_push_or_a_save_sees_them(void **state)
{
	(void)state;
	rig_start();
	test_git_commit("guest", "x", "hi\n");
	assert_pushed("HEAD:refs/heads/topic/a");

	open_inbox("push");
	assert_contains(buf_str(&synced), "/clone.git/refs/heads/t/topic\n");
	open_inbox("save");
	assert_contains(buf_str(&synced), "/clone.git/refs/vmrun/t\n");
	open_inbox("fetch");
	assert_int_equal(synced.len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(refs_are_synced_before_a_push_or_a_save_sees_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
