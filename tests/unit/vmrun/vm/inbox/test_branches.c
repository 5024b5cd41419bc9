/* Pushes and fetches of well-formed history: what lands where, and which refs are refused. */
#include <jansson.h>

#include "common/limits/limits.h"
#include "common/os/dir.h"
#include "common/wire/channel.h"
#include "tests/unit/vmrun/vm/inbox/rig.h"
#include "vmrun/vm/inbox/publish.h"
#include "vmrun/vm/inbox/serve.h"

#define NONE "0000000000000000000000000000000000000000"
#define ABSENT "1111111111111111111111111111111111111111"

static void a_push_lands_under_the_task_and_is_logged(void **state)
{
	const char *time, *name, *new_oid, *commit;
	json_auto_t *event = NULL;

	(void)state;
	rig_start();
	commit = test_git_commit("guest", "x", "hi\n");
	assert_pushed("HEAD:refs/heads/work");
	assert_string_equal(rig_tip("refs/heads/t/work"), commit);
	assert_string_equal(test_git(rig.project.bare_clone, "show", "t/work:x"), "hi");
	test_git_fsck(rig.project.bare_clone);

	event = json_loads(rig.events.data, 0, NULL);
	assert_int_equal(json_unpack(event, "{ss s[{ss sn ss}!]}", "time", &time, "refs", "name",
				     &name, "old", "new", &new_oid),
			 0);
	assert_int_equal(strlen(time), strlen("2000-01-01T00:00:00Z"));
	assert_string_equal(name, "work");
	assert_string_equal(new_oid, commit);

	assert_int_equal(rig_git(ARGV("push", ORIGIN, "HEAD:refs/heads/work")), 0);
	assert_int_equal(rig.events.len, 0);
}

static void a_task_fetches_its_own_work_and_no_other(void **state)
{
	struct connection other;
	const char *mine, *secret;
	AUTO_FREE char *listing = NULL;
	AUTO_FREE char *update = NULL;

	(void)state;
	rig_start();
	rig_launch("user", "t2", "guest2");
	secret = test_git_commit("guest2", "secret", "theirs\n");
	other = rig_connect("push", "t2");
	rig_start_git(&other, "guest2", ARGV("push", ORIGIN, "HEAD:refs/heads/theirs"));
	assert_int_equal(rig_finish(&other), 0);
	mine = test_git_commit("guest", "x", "mine\n");
	assert_pushed("HEAD:refs/heads/work");

	assert_ok(dir_remove("guest", &test_err));
	test_git_init("guest");
	assert_int_equal(rig_git(ARGV("fetch", ORIGIN, "refs/*:refs/got/*")), 0);
	/* base, work, what was given, and start */
	listing = xasprintf("%s\n%s\n%s\n%s", rig.base, mine, rig.base, rig.base);
	assert_string_equal(test_git("guest", "for-each-ref", "--format=%(objectname)"), listing);
	assert_string_equal(test_git("guest", "show", "got/heads/work:x"), "mine");

	assert_int_not_equal(rig_git(ARGV("fetch", ORIGIN, secret)), 0);
	update = xasprintf(NONE " %s refs/heads/stolen", secret);
	rig_push_raw(ARGV(update));
	assert_contains(rig.said.data, "missing necessary objects");
	assert_contains(buf_str(&rig.events), "push-refused");
	assert_string_equal(rig_tip("refs/heads/t/stolen"), "");
}

static void replaced_and_deleted_tips_are_kept(void **state)
{
	const char *second;

	(void)state;
	rig_start();
	test_git_commit("guest", "x", "1\n");
	assert_pushed("HEAD:refs/heads/work");
	second = test_git_commit("guest", "x", "2\n");
	assert_pushed("HEAD:refs/heads/work");
	assert_string_equal(rig_tip("refs/vmrun/t/replaced"), "");

	assert_pushed("+HEAD~2:refs/heads/work");
	assert_string_equal(rig_tip("refs/vmrun/t/replaced/*-1/work"), second);
	assert_pushed(":refs/heads/work");
	assert_string_equal(rig_tip("refs/vmrun/t/replaced/*-2/work"), rig.base);
	assert_string_equal(rig_tip("refs/heads/t/work"), "");

	/* No branch leads to these objects now, so git sends the same pack each time. */
	assert_pushed("HEAD:refs/heads/work/again");
	assert_pushed(":refs/heads/work/again");
	assert_pushed("HEAD:refs/heads/work");
	test_git_fsck(rig.project.bare_clone);
}

static void one_bad_name_refuses_the_whole_push(void **state)
{
	AUTO_FREE char *overlong = xasprintf("HEAD:refs/heads/%0300d", 0);
	const char *good = "HEAD:refs/heads/good";

	(void)state;
	rig_start();
	assert_pushed("HEAD:refs/heads/work");
	test_git_commit("guest", "x", "hi\n");
	assert_refused("only branches", good, "HEAD:refs/tags/v1");
	assert_refused("only branches", good, "HEAD:refs/notes/commits");
	assert_refused("reserved", good, "HEAD:refs/heads/base");
	assert_refused("reserved", good, ":refs/heads/base");
	assert_refused("reserved", good, "HEAD:refs/heads/Saved/x");
	assert_contains(rig.events.data, "'Saved/x' is reserved");
	assert_refused("longer than", good, overlong);
	assert_refused("a<U+200B>b", good, "HEAD:refs/heads/a\u200bb");
	assert_refused("a\\xff", good, "HEAD:refs/heads/a\xff");
	assert_refused("confused with 'work'", good, "HEAD:refs/heads/Work");
	assert_refused("confused", good, "HEAD:refs/heads/GOOD");
	assert_refused("cannot exist beside", good, "HEAD:refs/heads/work/x");
}

static void what_git_rejects_takes_the_rest_with_it(void **state)
{
	AUTO_FREE char *good = NULL;
	AUTO_FREE char *funny = NULL;

	(void)state;
	rig_start();
	good = xasprintf(NONE " %s refs/heads/good", rig.base);
	funny = xasprintf(NONE " %s refs/heads/../t2/work", rig.base);
	rig_push_raw(ARGV(good, NONE " " ABSENT " refs/heads/hollow"));
	assert_contains(rig.said.data, "ng refs/heads/good git rejected refs/heads/hollow");
	rig_push_raw(ARGV(good, funny));
	assert_contains(rig.said.data, "not one that git allows");
	assert_string_equal(rig_tip("refs/heads"), rig_tip("refs/heads/t/latest"));
	rig_push_raw(ARGV(good));
	assert_string_equal(rig_tip("refs/heads/t/good"), rig.base);
}

static void branches_are_limited(void **state)
{
	AUTO(buf_free) struct buf refs = { 0 };
	AUTO_FREE char *path = NULL;

	(void)state;
	rig_start();
	for (int i = 0; i < (int)limit_get(LIMIT_BRANCHES); i++)
		buf_printf(&refs, "%s refs/heads/t/b%04d\n", rig.base, i);
	path = xasprintf("%s/packed-refs", rig.project.bare_clone);
	test_write(path, refs.data);
	assert_refused("limit branches=1000", "HEAD:refs/heads/more");
	assert_pushed(":refs/heads/b0001", "HEAD:refs/heads/more");
}

static void of_racing_pushes_only_one_wins_a_branch(void **state)
{
	struct connection own[3], shared[3];
	size_t winners = 0;

	(void)state;
	rig_start();
	for (size_t i = 0; i < ARRAY_LEN(own); i++) {
		own[i] = rig_connect("push", "t");
		shared[i] = rig_connect("push", "t");
	}
	for (size_t i = 0; i < ARRAY_LEN(own); i++) {
		AUTO_FREE char *name = xasprintf("b%zu", i);
		const char *commit = test_git_commit("guest", name, name);
		AUTO_FREE char *to_own = xasprintf("%s:refs/heads/%s", commit, name);
		AUTO_FREE char *to_shared = xasprintf("%s:refs/heads/work", commit);

		rig_start_git(&own[i], "guest", ARGV("push", ORIGIN, to_own));
		rig_start_git(&shared[i], "guest", ARGV("push", ORIGIN, to_shared));
	}
	for (size_t i = 0; i < ARRAY_LEN(own); i++) {
		assert_int_equal(rig_finish(&own[i]), 0);
		if (rig_finish(&shared[i]) == 0)
			winners++;
		else
			assert_contains(rig.said.data, "changed during this push");
	}
	assert_int_equal(winners, 1);
	test_git_fsck(rig.project.bare_clone);
}

static void a_push_fails_if_publishing_does(void **state)
{
	AUTO_FREE char *obstacle = NULL;

	(void)state;
	rig_start();
	assert_pushed("HEAD:refs/heads/work");
	test_git_commit("guest", "x", "hi\n");
	test_git("guest", "reset", "-q", "--soft", "HEAD~2");
	test_git("guest", "commit", "-qm", "rewritten");
	/* Unlike a lack of permission, a folder where a lock belongs stops root too. */
	obstacle = xasprintf("%s/refs/heads/t/work.lock", rig.project.bare_clone);
	assert_ok(dir_make(obstacle, 0700, &test_err));
	assert_refused("cannot publish", "+HEAD:refs/heads/work");
	assert_null(strstr(rig.said.data, rig.project.dir));
	assert_ok(dir_remove(obstacle, &test_err));
	assert_pushed("+HEAD:refs/heads/work");

	assert_ok(dir_remove(rig.project.bare_clone, &test_err));
	assert_int_not_equal(rig_git(ARGV("push", ORIGIN, "HEAD:refs/heads/next")), 0);
	assert_contains(rig.said.data, "cannot open the task's repository");
}

static void a_silent_connection_is_ended(void **state)
{
	struct client client = { service_find("fetch"), &rig.project, "t" };
	AUTO_FREE char *scratch_dir = xasprintf("%s/scratch", (char *)*state);
	AUTO_FD int guest = -1;
	AUTO_FD int stream = -1;

	rig_start();
	assert_ok(channel_pair(&guest, &stream, &test_err));
	assert_fails(serve(&client, scratch_dir, stream, 100, &test_err), "was silent");
	assert_int_equal(rmdir(scratch_dir), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(a_push_lands_under_the_task_and_is_logged),
		rig_test(a_task_fetches_its_own_work_and_no_other),
		rig_test(replaced_and_deleted_tips_are_kept),
		rig_test(one_bad_name_refuses_the_whole_push),
		rig_test(what_git_rejects_takes_the_rest_with_it),
		rig_test(branches_are_limited),
		rig_test(of_racing_pushes_only_one_wins_a_branch),
		rig_test(a_push_fails_if_publishing_does),
		rig_test(a_silent_connection_is_ended),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
