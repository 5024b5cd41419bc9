#include "common/os/file.h"
#include "tests/unit/support/test.h"
#include "vmrun/state/store/events.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/vm/control/policy_record.h"
#include "vmrun/vm/control/protocol.h"

struct rig {
	const char *state_dir;
	struct task task;
	struct log events;
};

static struct rig rig_new(const char *state_dir)
{
	struct rig rig = {
		.state_dir = state_dir,
		.task = { .name = xstrdup("t"), .repo = xstrdup("/r"), .vm.image = xstrdup("i") },
	};
	AUTO_FD int lock = -1;

	project_at(state_dir, "project", &rig.task.project);
	lock = task_create(state_dir, &rig.task, &test_err);
	assert_ok(lock);
	assert_ok(events_open(&rig.events, rig.task.dir, &test_err));
	return rig;
}

static void rig_free(struct rig *rig)
{
	task_free(&rig->task);
	log_close(&rig->events);
}

/* fields are keys and values, by turns. */
static int change(struct rig *rig, enum control_message type, const char *const *fields)
{
	AUTO(msg_free) struct msg request = { .type = type };

	for (; *fields; fields += 2)
		msg_add(&request, fields[0], fields[1]);
	return policy_record_change(&rig->task, &request, &rig->events, &test_err);
}

static void reload(struct rig *rig)
{
	assert_ok(task_record_read(rig->state_dir, "t", &rig->task, &test_err));
}

static void assert_list(const struct strv *list, const char *expected)
{
	AUTO(buf_free) struct buf text = { 0 };

	for (size_t i = 0; i < list->len; i++)
		buf_printf(&text, "%s%s", i > 0 ? " " : "", list->items[i]);
	assert_string_equal(buf_str(&text), expected);
}

static void assert_rules(const struct task *task, const char *expected)
{
	AUTO(strv_free) struct strv texts = { 0 };

	net_rules_format(&task->rules, &texts);
	assert_list(&texts, expected);
}

static void a_later_rule_replaces_its_twin(void **state)
{
	AUTO(rig_free) struct rig rig = rig_new(*state);
	AUTO(buf_free) struct buf log = { 0 };

	assert_ok(change(&rig, CONTROL_ALLOW, ARGV("rule", "a.test", "rule", "*.test")));
	assert_ok(change(&rig, CONTROL_DENY, ARGV("rule", "a.test")));
	reload(&rig);
	assert_rules(&rig.task, "+*.test -a.test");
	assert_ok(file_read(rig.events.path, 4096, &log, &test_err));
	assert_contains(log.data, "\"event\":\"deny\",\"rules\":[\"a.test\"]");
}

static void rules_are_limited_but_can_still_be_reversed(void **state)
{
	AUTO(rig_free) struct rig rig = rig_new(*state);

	for (int i = 0; i < TASK_RULES_MAX; i++) {
		AUTO_FREE char *host = xasprintf("h%d.test", i);

		assert_ok(net_rules_add(&rig.task.rules, host, true, &test_err));
	}
	assert_fails(change(&rig, CONTROL_ALLOW, ARGV("rule", "more.test")), "at most");
	assert_ok(change(&rig, CONTROL_DENY, ARGV("rule", "h0.test")));
	assert_int_equal(rig.task.rules.len, TASK_RULES_MAX);
}

static void a_change_that_cannot_be_stored_is_not_made(void **state)
{
	AUTO(rig_free) struct rig rig = rig_new(*state);

	assert_ok(change(&rig, CONTROL_ALLOW, ARGV("rule", "a.test")));
	str_replace(&rig.task.dir, "absent");
	assert_fails(change(&rig, CONTROL_ALLOW, ARGV("rule", "b.test")), "absent");
	assert_rules(&rig.task, "+a.test");
}

static void allowing_clears_the_refusals_that_it_mends(void **state)
{
	AUTO(rig_free) struct rig rig = rig_new(*state);
	struct refusals *blocked = &rig.task.blocked;

	refusals_add(blocked, "a.wild.test", 443, "no rule", "a.wild.test");
	refusals_add(blocked, "a.wild.test", 22, "no rule", "a.wild.test:22");
	refusals_add(blocked, "inner.test", 80, "private", "127.0.0.1");
	refusals_add(blocked, "mirror.test", 80, "no rule", NULL);
	assert_ok(change(&rig, CONTROL_ALLOW,
			 ARGV("rule", "*.wild.test", "rule", "127.0.0.1", "rule", "@apt", "member",
			      "@apt mirror.test:80")));
	reload(&rig);
	assert_int_equal(blocked->len, 1);
	assert_string_equal(blocked->items[0].rule, "a.wild.test:22");
	assert_int_equal(blocked->items[0].port, 22);
}

static void a_share_is_removed_by_its_whole_name(void **state)
{
	AUTO(rig_free) struct rig rig = rig_new(*state);

	assert_ok(change(&rig, CONTROL_ADD_SHARE, ARGV("name", "a=b", "dir", "/x=/y")));
	assert_ok(change(&rig, CONTROL_ADD_SHARE, ARGV("name", "c", "dir", "/z")));
	reload(&rig);
	assert_string_equal(shares_find(&rig.task.shares, "a=b"), "/x=/y");
	for (const char *const *name = ARGV("a", "", "..", "a=b=/x"); *name; name++)
		assert_fails(change(&rig, CONTROL_REMOVE_SHARE, ARGV("name", *name)), "no share");
	assert_ok(change(&rig, CONTROL_REMOVE_SHARE, ARGV("name", "a=b")));
	reload(&rig);
	assert_int_equal(rig.task.shares.len, 1);
	assert_string_equal(shares_find(&rig.task.shares, "c"), "/z");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_later_rule_replaces_its_twin),
		scratch_test(rules_are_limited_but_can_still_be_reversed),
		scratch_test(a_change_that_cannot_be_stored_is_not_made),
		scratch_test(allowing_clears_the_refusals_that_it_mends),
		scratch_test(a_share_is_removed_by_its_whole_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
