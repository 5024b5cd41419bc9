/*
 * Random sequences of what users do with tasks, through the commands' own code and with no VM.
 * After each step, every file that an agent left in place must be reachable, in the checkout or the
 * bare clone, unless the user dropped it in a pick or used --force on a task that had it.
 *
 *   VMRUN_TEST_SEQUENCES   how many (5)
 *   VMRUN_TEST_SEED        the seed of the first; each further one adds 1 (1)
 */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "common/base/str.h"
#include "common/os/file.h"
#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"
#include "tests/unit/vmrun/cli/commands/agent.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/project/seed.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/state/work/removal.h"
#include "vmrun/task/launch/configure.h"

#define STEPS 30
#define TRANSCRIPT "transcript"
#define TRANSCRIPT_MAX (1 << 20)

/* A task's name, and what the task that has it now must answer for. */
struct slot {
	const char *name;
	struct agent agent;
	file_set
		lasting; /* pushed, or skipped in a pick: nothing that the agent does undoes that */
	file_set saved;  /* as of its last save */
	git_oid latest;
};

static struct world {
	uint64_t seed;
	uint64_t random;
	struct places places;
	struct project project;
	struct slot slots[3];
	unsigned files_made;
	unsigned branches_made;
	file_set orphans; /* of tasks that have gone */
	file_set dropped;
	bool passed;
} world;

static uint64_t next_seed;

static uint64_t choose(uint64_t bound)
{
	return test_random(&world.random, bound);
}

PRINTF_LIKE(1) static void note(const char *fmt, ...)
{
	AUTO_FD int log = open(TRANSCRIPT, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	va_list args;

	va_start(args, fmt);
	vdprintf(log, fmt, args);
	va_end(args);
}

/* Runs a command as main() does, with its output in the transcript. Returns whether it succeeded.
 */
#define vmrun(...) invoke(ARGV(__VA_ARGS__))

static bool invoke(const char *const *args)
{
	AUTO(invocation_free) struct invocation call = { 0 };
	AUTO_FD int log = open(TRANSCRIPT, O_WRONLY | O_APPEND | O_CLOEXEC);
	AUTO_FD int out = dup(STDOUT_FILENO);
	AUTO_FD int errors = dup(STDERR_FILENO);
	int status;

	for (const char *const *arg = args; *arg; arg++)
		note("%s%s", *arg, arg[1] ? " " : "\n");
	call.command = command_find(commands, args[0], &test_err);
	assert_ok(invocation_parse(&call, args + 1, &test_err));
	assert_ok(places_find(&call.places, &test_err));
	assert_ok(chdir("checkout"));
	fflush(stdout);
	dup2(log, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	status = call.command->run(&call, &test_err);
	if (status < 0)
		puts(test_err.text);
	fflush(stdout);
	dup2(out, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	assert_ok(chdir(".."));
	return status == 0;
}

static bool exists(const struct slot *slot)
{
	return task_check_name_free(world.places.state, slot->name, &test_err) < 0;
}

static bool has_disk(const struct slot *slot)
{
	AUTO(task_free) struct task task = { 0 };

	return task_read(world.places.state, slot->name, &task, &test_err) == 0 &&
	       task.state != TASK_DISCARDED;
}

/* A task that has gone leaves what it answered for to the world. */
static void settle_estates(void)
{
	for (struct slot *slot = world.slots; slot < world.slots + ARRAY_LEN(world.slots); slot++) {
		if (exists(slot))
			continue;
		world.orphans |= slot->lasting | slot->saved;
		slot->lasting = slot->saved = 0;
	}
}

static void check_nothing_is_lost(void)
{
	file_set owed = world.orphans;
	file_set reached = files_reached("checkout/.git", "refs/*");

	for (size_t i = 0; i < ARRAY_LEN(world.slots); i++)
		owed |= world.slots[i].lasting | world.slots[i].saved;
	if (file_exists(world.project.bare_clone))
		reached |= files_reached(world.project.bare_clone, "refs/*");
	if (owed & ~world.dropped & ~reached)
		fail_msg("file%d is lost", __builtin_ctzll(owed & ~world.dropped & ~reached));
}

/* The host's half of `run`. rev and from may be NULL. */
static void launch(struct slot *slot, const char *rev, const char *from)
{
	struct task *task = &slot->agent.task;
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(seed_free) struct seed seed = { &task->project, &checkout, slot->name, .from = from };
	AUTO_FREE char *disk = NULL;
	AUTO_FD int lock = -1;

	note("run --name %s --%s %s\n", slot->name, from ? "from" : "base", from ?: rev ?: "HEAD");
	task_free(task);
	*task = (struct task){ .name = xstrdup(slot->name), .vm.image = xstrdup("none") };
	str_replace(&task->from, from);
	if (from) {
		assert_ok(configure_from_task(&world.places, NULL, &checkout, task, &test_err));
	} else {
		assert_ok(checkout_open("checkout", &checkout, &test_err));
		assert_ok(checkout_resolve(&checkout, rev, &task->base, &test_err));
		project_for_checkout(world.places.state, &checkout, &task->project);
	}
	task->repo = xstrdup(checkout.top);
	seed.base = task->base;
	lock = task_create(world.places.state, task, &test_err);
	assert_ok(lock);
	assert_ok(project_create(&task->project, &checkout, &test_err));
	assert_ok(seed_task(&seed, &test_err));
	disk = task_path(task, VM_DISK);
	test_write(disk, "");
	task->state = TASK_EXITED;
	task->launched = true;
	assert_ok(task_record_write(task, &test_err));
	agent_start(&slot->agent);
	slot->latest = slot->agent.start;
}

/* The name of a fetched latest, which the caller frees, or NULL. */
static char *choose_fetched(void)
{
	const char *name = world.slots[choose(ARRAY_LEN(world.slots))].name;
	AUTO_FREE char *path = xasprintf("checkout/.git/refs/remotes/vmrun/%s/latest", name);

	return file_exists(path) ? xasprintf("vmrun/%s/latest", name) : NULL;
}

static void run(struct slot *slot)
{
	const struct slot *source = &world.slots[choose(ARRAY_LEN(world.slots))];
	AUTO_FREE char *rev = choose(4) == 0 ? choose_fetched() : NULL;

	launch(slot, rev, !rev && exists(source) && choose(4) > 0 ? source->name : NULL);
}

/* The files of a commit of the task's, less the user's. Where it started is another's to answer
 * for. */
static file_set own_files(const struct agent *agent, const git_oid *commit)
{
	return git_oid_equal(commit, &agent->start) ? 0
						    : files_of(commit) & ~files_of(&agent->base);
}

static file_set new_file(void)
{
	return world.files_made < FILES_MAX ? (file_set)1 << world.files_made++ : 0;
}

static void act_as_agent(struct slot *slot)
{
	struct agent *agent = &slot->agent;
	const char *branch = choose(3) ? "work" : "side";

	switch (choose(8)) {
	case 0:
		note("%s: reset --hard\n", slot->name);
		agent->head = choose(2) ? agent->base : agent->start;
		agent->loose = 0;
		break;
	case 1:
		note("%s: delete %s\n", slot->name, branch);
		agent_delete_branch(agent, branch);
		break;
	case 2:
		agent->stashed = agent->stashed ? 0 : new_file();
		note("%s: the stash is now %#" PRIx64 "\n", slot->name, agent->stashed);
		break;
	case 3:
	case 4:
		note("%s: write file%u\n", slot->name, world.files_made);
		agent->loose |= new_file();
		break;
	default:
		if (choose(3) == 0) {
			note("%s: go back to the base\n", slot->name);
			agent->head = agent->base;
		}
		note("%s: commit file%u, push --force %s\n", slot->name, world.files_made, branch);
		agent->loose |= new_file();
		agent_commit(agent);
		agent_push(agent, branch);
		slot->lasting |= own_files(agent, &agent->head);
	}
}

static void work(struct slot *slot)
{
	if (!has_disk(slot))
		return;
	for (uint64_t left = 1 + choose(3); left > 0; left--)
		act_as_agent(slot);
	note("%s: save\n", slot->name);
	slot->latest = agent_save(&slot->agent);
	slot->saved = own_files(&slot->agent, &slot->latest) | slot->agent.stashed;
}

/* What the supervisor does for --rm, and then a launcher that has stayed, or a later `run`. */
static void end_with_rm(struct slot *slot)
{
	struct task *task = &slot->agent.task;
	const char *state_dir = world.places.state;

	if (!has_disk(slot))
		return;
	note("%s: end with --rm\n", slot->name);
	task->discard_at_end = true;
	result_mark_unseen(task);
	assert_ok(teardown_discard(task, &test_err));
	if (choose(2)) {
		assert_ok(removal_finish(state_dir, slot->name, RESULT_STATUS, &test_err));
	} else {
		assert_true(vmrun("wait", slot->name));
		assert_ok(removal_free_name(state_dir, slot->name, &test_err));
	}
}

static void fetch(struct slot *slot)
{
	assert_true(choose(2) ? vmrun("fetch") : vmrun("fetch", slot->name));
}

static void list_files(struct buf *plan, const char *key, file_set files)
{
	buf_printf(plan, "%s: [", key);
	for (int i = 0; i < FILES_MAX; i++)
		if (files >> i & 1)
			buf_printf(plan, "file%d, ", i);
	buf_puts(plan, "]\n");
}

static void pick(struct slot *slot)
{
	file_set items = files_of(&slot->latest) & ~files_of(&slot->agent.base);
	file_set taken = 0, dropped = 0;
	AUTO_FREE char *branch = xasprintf("picked-%u", world.branches_made++);
	AUTO(buf_free) struct buf plan = { 0 };

	for (int i = 0; i < FILES_MAX; i++) {
		file_set item = items & (file_set)1 << i;
		uint64_t fate = item && taken ? choose(4) : 0;

		taken |= fate < 2 ? item : 0;
		dropped |= fate == 2 ? item : 0;
	}
	if (!taken)
		return;
	list_files(&plan, "commits:\n- message: Picked\n  files", taken);
	list_files(&plan, "drop", dropped);
	test_write("plan", plan.data);
	assert_true(vmrun("pick", slot->name, "--branch", branch, "--plan", "../plan"));
	world.orphans |= taken;
	world.dropped |= dropped;
	slot->lasting |= own_files(&slot->agent, &slot->latest);
}

static void discard(struct slot *slot)
{
	assert_true(vmrun("discard", slot->name));
}

static void purge(struct slot *slot)
{
	if (!vmrun("discard", "--purge", slot->name))
		assert_true(exists(slot));
}

static void fetch_and_purge(struct slot *slot)
{
	assert_true(vmrun("fetch", slot->name));
	assert_true(vmrun("discard", "--purge", slot->name));
}

static void purge_by_force(struct slot *slot)
{
	AUTO_FREE char *glob = xasprintf("refs/*/%s/*", slot->name);

	world.orphans &=
		~files_reached(world.project.bare_clone, glob) | files_of(&slot->agent.base);
	slot->lasting = slot->saved = 0;
	assert_true(vmrun("discard", "--purge", "--force", slot->name));
}

/* A month later. */
static void collect(struct slot *unused)
{
	(void)unused;
	for (size_t i = 0; i < ARRAY_LEN(world.slots); i++) {
		AUTO(task_free) struct task task = { 0 };

		if (task_read(world.places.state, world.slots[i].name, &task, &test_err) == 0 &&
		    task.discarded_s > 0) {
			task.discarded_s = 1;
			assert_ok(task_record_write(&task, &test_err));
		}
	}
	assert_true(vmrun("gc"));
}

static void take_step(void)
{
	static void (*const steps[])(struct slot *) = {
		work,           work,    work,    work,
		work,           work,    fetch,   fetch,
		pick,           pick,    discard, discard,
		end_with_rm,    purge,   purge,   fetch_and_purge,
		purge_by_force, collect, collect,
	};
	struct slot *slot = &world.slots[choose(ARRAY_LEN(world.slots))];

	if (exists(slot))
		steps[choose(ARRAY_LEN(steps))](slot);
	else
		run(slot);
}

static void begin(const char *dir)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };

	world = (struct world){ .seed = next_seed++, .slots = { { "a" }, { "b" }, { "c" } } };
	world.random = world.seed;
	for (const char *const *name = ARGV("HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"); *name;
	     name++)
		setenv(*name, dir, 1);
	unsetenv("XDG_CONFIG_HOME");
	test_git_init("checkout");
	test_git_commit("checkout", "README", "read me\n");
	assert_ok(places_find(&world.places, &test_err));
	assert_ok(checkout_open("checkout", &checkout, &test_err));
	project_for_checkout(world.places.state, &checkout, &world.project);
	agents_begin();
}

static void no_work_is_lost_without_force(void **state)
{
	begin(*state);
	for (int i = 0; i < STEPS; i++) {
		take_step();
		settle_estates();
		check_nothing_is_lost();
	}
	/* Refusing everything would pass so far. One fetch must be enough to let all tasks go. */
	assert_true(vmrun("fetch"));
	for (size_t i = 0; i < ARRAY_LEN(world.slots); i++)
		assert_true(!exists(&world.slots[i]) ||
			    vmrun("discard", "--purge", world.slots[i].name));
	assert_true(vmrun("gc"));
	assert_false(file_exists(world.project.dir));
	check_nothing_is_lost();
	world.passed = true;
}

static void launch_and_save(struct slot *slot, file_set files)
{
	launch(slot, NULL, NULL);
	slot->agent.loose = files;
	slot->latest = agent_save(&slot->agent);
}

static void what_a_pick_skipped_keeps_its_task(void **state)
{
	begin(*state);
	launch_and_save(&world.slots[0], 0x3);
	test_write("plan", "commits:\n- message: Picked\n  files: [file0]\n");
	assert_true(vmrun("pick", "a", "--branch", "picked", "--plan", "../plan"));
	assert_false(vmrun("discard", "--purge", "a"));
	fetch_and_purge(&world.slots[0]);
	world.passed = true;
}

static void an_idle_task_that_inherited_the_last_copy_outlives_a_discard(void **state)
{
	begin(*state);
	launch_and_save(&world.slots[0], 0x1);
	launch(&world.slots[1], NULL, "a");
	assert_true(vmrun("discard", "--purge", "a"));
	discard(&world.slots[1]);
	assert_true(exists(&world.slots[1]));
	world.passed = true;
}

static int end(void **state)
{
	AUTO_FREE char *path = xasprintf("%s/" TRANSCRIPT, (char *)*state);
	AUTO(buf_free) struct buf transcript = { 0 };

	if (!world.passed && file_read(path, TRANSCRIPT_MAX, &transcript, &test_err) == 0)
		fprintf(stderr, "%sTo repeat: VMRUN_TEST_SEED=%" PRIu64 " VMRUN_TEST_SEQUENCES=1\n",
			buf_str(&transcript), world.seed);
	agents_end();
	for (size_t i = 0; i < ARRAY_LEN(world.slots); i++)
		task_free(&world.slots[i].agent.task);
	project_free(&world.project);
	places_free(&world.places);
	return scratch_leave(state);
}

int main(void)
{
	size_t count = strtoul(getenv("VMRUN_TEST_SEQUENCES") ?: "5", NULL, 10);
	AUTO_FREE struct CMUnitTest *tests = xcalloc(count + 2, sizeof(*tests));

	signal(SIGPIPE, SIG_IGN);
	next_seed = strtoull(getenv("VMRUN_TEST_SEED") ?: "1", NULL, 10);
	for (size_t i = 0; i < count; i++)
		tests[i] = (struct CMUnitTest)cmocka_unit_test_setup_teardown(
			no_work_is_lost_without_force, scratch_enter, end);
	tests[count++] = (struct CMUnitTest)cmocka_unit_test_setup_teardown(
		what_a_pick_skipped_keeps_its_task, scratch_enter, end);
	tests[count++] = (struct CMUnitTest)cmocka_unit_test_setup_teardown(
		an_idle_task_that_inherited_the_last_copy_outlives_a_discard, scratch_enter, end);
	return _cmocka_run_group_tests("sequences", tests, count, NULL, NULL) > 0;
}
