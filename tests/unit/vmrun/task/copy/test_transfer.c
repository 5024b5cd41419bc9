/* What travels, what is kept, and what happens when things go wrong. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/wire/channel.h"
#include "tests/unit/vmrun/task/copy/rig.h"
#include "vmrun/state/store/copies.h"
#include "vmrun/state/store/share_links.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/task/copy/protocol.h"

#define LARGE 300000

/* The wait lets the files' times settle: one that has only just changed is not cached. */
#define APP                                                                                        \
	"git init -qb main app; cd app; head -c 300000 /dev/urandom >large; echo 1 >small\n"       \
	"git add .; git commit -qm First; sleep 0.03; cd ..\n"

static size_t count(const char *folder)
{
	AUTO_FREE char *dir = xasprintf(THERE_COPIES "/%s", folder);
	AUTO(strv_free) struct strv names = { 0 };

	assert_ok(dir_list(dir, &names, &test_err));
	return names.len;
}

static void only_what_is_lacking_is_sent(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;
	AUTO_FREE char *first = NULL;

	(void)state;
	sh(APP "mkdir app/many; cd app/many; seq -f file-%g 3000 | xargs touch; sleep 0.03");
	rig_launch(&rig, "app");
	/* Once as a file, and once as history. */
	assert_in_range(rig.bytes_sent, 2 * LARGE, 3 * LARGE + LARGE / 2);
	first = xstrdup(rig.there.task.repo);
	rig_launch(&rig, "app");
	assert_in_range(rig.bytes_sent, 1, 1500);
	assert_int_equal(rig.round_trips, 1);
	assert_string_equal(rig.there.task.repo, first);

	sh("cd app; echo 2 >small; git commit -qam Second");
	rig_launch(&rig, "app");
	assert_in_range(rig.bytes_sent, 1, LARGE / 3);
	assert_int_equal(rig.round_trips, 3);
	sh("cd app; echo 3 >small; git commit -qa --amend -m Mended");
	rig_launch(&rig, "app");
	assert_in_range(rig.bytes_sent, 1, LARGE / 3);
	sh("diff -r -x .git app shares/app; git -C shares/app fsck --no-dangling");
	assert_string_equal(test_git(first, "status", "--porcelain", "-uno"), "");
	assert_string_equal(test_git(first, "log", "--format=%s"), "First");
}

static void modes_times_and_links_are_the_guests(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;
	AUTO(msg_free) struct msg here = { 0 };
	AUTO(msg_free) struct msg there = { 0 };

	(void)state;
	sh(APP "mkdir -p lib/empty; cd lib; touch -d @1234567890 tool 'new\nline'; chmod 750 tool\n"
	       "ln -s tool near; ln -s $(pwd -P)/tool ../app/far; ln -s /etc/hosts outside");
	rig.shares = ARGV("lib");
	rig_launch(&rig, "app");
	sh("cd shares/lib; test \"$(stat -c '%a %Y' tool)\" = '750 1234567890'; test -d empty\n"
	   "test -f 'new\nline'; test \"$(echo $(readlink near outside ../app/far))\" = "
	   "'tool /etc/hosts /shares/lib/tool'");
	share_links_add(&rig.here.task, &here);
	share_links_add(&rig.there.task, &there);
	assert_string_equal(msg_get(&there, "link_target"), "/shares/lib");
	assert_memory_equal(here.body.data, there.body.data, here.body.len + 1);
}

static void a_share_that_is_too_large_is_refused(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh(APP "mkdir data; truncate -s 5G data/dump; cd data; seq 50 | xargs touch");
	rig.shares = ARGV("data");
	rig_prepare(&rig, "app");
	assert_null(rig_plan(&rig));
	assert_contains(test_err.text, "/shares/data (");
	assert_contains(test_err.text, "--limit copy-size=SIZE");
	rig.hide = ARGV("dump");
	rig.limits = ARGV("copy-files=50");
	rig_prepare(&rig, "app");
	assert_null(rig_plan(&rig));
	assert_contains(test_err.text,
			"too many files to copy to another machine (limit copy-files=50)");
	rig.limits = ARGV("copy-files=51");
	rig_launch(&rig, "app");
}

static void a_copy_goes_with_its_last_task(void **state)
{
	AUTO(task_free) struct task first = { 0 };
	AUTO(rig_free) struct rig rig = RIG_INIT;
	const char *state_dir;

	(void)state;
	sh(APP);
	rig_launch(&rig, "app");
	first = rig.there.task;
	rig.there.task = (struct task){ 0 };
	rig_launch(&rig, "app");
	state_dir = rig.there.places.state;
	copy_close(&rig.copy);
	assert_ok(teardown_discard(&first, &test_err));
	assert_ok(copies_trim_cache(state_dir, 0, &test_err));
	sh("cmp app/large shares/app/large; git -C shares/app fsck");
	assert_int_equal(count(COPIES_HISTORIES), 1);

	assert_ok(teardown_purge(&rig.there.task, &test_err));
	assert_int_equal(count(COPIES_COPIES), 0);
	assert_true(copies_spare_bytes(state_dir) > 2 * LARGE);
	assert_ok(copies_trim_cache(state_dir, LARGE, &test_err));
	assert_in_range(copies_spare_bytes(state_dir), 1, LARGE);
	assert_ok(copies_trim_cache(state_dir, 0, &test_err));
	assert_int_equal(count(COPIES_FILES) + count(COPIES_HISTORIES) + count(COPIES_SCRATCH), 0);
	rig_launch(&rig, "app");
	sh("cmp app/large shares/app/large; git -C shares/app fsck");
}

static void a_long_history_is_cut_back(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh(APP);
	rig_launch(&rig, "app");
	test_git_commit("app", "small", "2\n");
	rig_launch(&rig, "app");
	sh("cd " THERE_COPIES "/" COPIES_HISTORIES "/*; seq -f whole-%g 64 | xargs touch");
	assert_ok(copies_trim_cache(rig.there.places.state, UINT64_MAX, &test_err));
	sh("test $(find " THERE_COPIES "/" COPIES_HISTORIES " -type f | wc -l) = 2");
	test_git_commit("app", "small", "3\n");
	rig_launch(&rig, "app");
	assert_in_range(rig.bytes_sent, 1, LARGE / 3);
	sh("git -C shares/app fsck");
}

static void a_cut_leaves_nothing_that_a_repeat_would_trust(void **state)
{
	AUTO(copy_plan_free_ptr) struct copy_plan *plan = NULL;
	AUTO(rig_free) struct rig rig = RIG_INIT;
	uint64_t seed = 1;
	size_t whole;

	(void)state;
	sh("git init -qb main app; cd app; seq 500 | split -l 100; git add .; git commit -qm "
	   "First\n"
	   "sleep 0.03");
	rig_prepare(&rig, "app");
	plan = rig_plan(&rig);
	assert_ok(rig_carry(&rig, plan));
	whole = rig.bytes_sent;
	for (int i = 0; i < 20; i++) {
		copy_close(&rig.copy);
		assert_ok(dir_remove(THERE_COPIES, &test_err));
		rig.cut_after = 1 + test_random(&seed, whole - 1);
		assert_int_equal(rig_carry(&rig, plan), -1);
		assert_int_equal(count(COPIES_COPIES) + count(COPIES_SCRATCH), 0);
		rig.cut_after = 0;
		assert_ok(rig_carry(&rig, plan));
		sh("cd " THERE_COPIES
		   "/copies/*; git -C checkout/app fsck; git -C shares/app fsck\n"
		   "diff -r -x .git shares/app $OLDPWD/app");
	}
}

/* Has the sender read these answers, of which the last repeats. Returns what it sent. */
static int send_against(struct copy_plan *plan, const struct msg *answers, size_t len,
			struct buf *out)
{
	AUTO_FD int ours = -1, theirs = -1;
	int result;

	assert_ok(channel_pair(&ours, &theirs, &test_err));
	for (size_t i = 0; i < 5; i++)
		assert_ok(channel_send(theirs, &answers[MIN(i, len - 1)], &test_err));
	result = copy_send(plan, ours, &test_err);
	shutdown(ours, SHUT_WR);
	while (fd_read_some(theirs, out, 65536) > 0)
		continue;
	return result;
}

static void a_receiver_can_ask_for_nothing_else(void **state)
{
	AUTO(copy_plan_free_ptr) struct copy_plan *plan = NULL;
	AUTO(rig_free) struct rig rig = RIG_INIT;
	AUTO(msg_free) struct msg all = { .type = COPY_LACKS };
	AUTO(buf_free) struct buf sent = { 0 };
	const char *head, *stash;

	(void)state;
	test_git_init("app");
	head = test_git_commit("app", "file", "1\n");
	sh("cd app; echo 2 >file; git stash -q");
	stash = test_git("app", "rev-parse", "stash");
	rig_prepare(&rig, "app");
	plan = rig_plan(&rig);
	for (size_t i = 0; i < 10000; i++)
		lacks_add(&all, i);
	assert_fails(send_against(plan, &all, 1, &sent), "a file that was not offered");
	assert_non_null(memmem(sent.data, sent.len, head, strlen(head)));
	assert_null(memmem(sent.data, sent.len, stash, strlen(stash)));
	assert_fails(send_against(plan, &(struct msg){ .type = COPY_LIST }, 1, &sent),
		     "unexpected");
}

static void become_root_with_own_mounts(void)
{
	AUTO_FREE char *user = xasprintf("0 %u 1", geteuid());
	AUTO_FREE char *group = xasprintf("0 %u 1", getegid());

	assert_int_equal(unshare(CLONE_NEWUSER | CLONE_NEWNS), 0);
	assert_ok(file_write("/proc/self/setgroups", "deny", strlen("deny"), 0, &test_err));
	assert_ok(file_write("/proc/self/uid_map", user, strlen(user), 0, &test_err));
	assert_ok(file_write("/proc/self/gid_map", group, strlen(group), 0, &test_err));
}

/* The last test, since the process stays in its namespace. */
static void a_full_disk_is_cleared(void **state)
{
	AUTO(copy_plan_free_ptr) struct copy_plan *plan = NULL;
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh(APP "mkdir " THERE "; truncate -s 20M app/larger");
	become_root_with_own_mounts();
	assert_int_equal(mount("none", THERE, "tmpfs", 0, "size=1M"), 0);
	rig_prepare(&rig, "app");
	plan = rig_plan(&rig);
	assert_fails(rig_carry(&rig, plan), "No space left on device");
	assert_in_range(dir_usage(THERE), 0, LARGE / 10);
	assert_int_equal(umount2(THERE, MNT_DETACH), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(only_what_is_lacking_is_sent),
		scratch_test(modes_times_and_links_are_the_guests),
		scratch_test(a_share_that_is_too_large_is_refused),
		scratch_test(a_copy_goes_with_its_last_task),
		scratch_test(a_long_history_is_cut_back),
		scratch_test(a_cut_leaves_nothing_that_a_repeat_would_trust),
		scratch_test(a_receiver_can_ask_for_nothing_else),
		scratch_test(a_full_disk_is_cleared),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
