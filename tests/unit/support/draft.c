#include "tests/unit/support/draft.h"

#include "common/os/file.h"
#include "vmrun/state/project/seed.h"

#define LIST_BYTES_MAX (1 << 20)

static void find_places(struct places *places)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_FREE char *state = xasprintf("%s/state", here);

	setenv("XDG_STATE_HOME", state, 1);
	assert_ok(places_find(places, &test_err));
}

static void give_head(struct test_task *task, int (*give)(struct seed *seed, struct err *err))
{
	AUTO(seed_free)
	struct seed seed = {
		.project = &task->record.project,
		.checkout = &task->checkout,
		.task = TEST_TASK,
	};

	free(take_ptr(&task->record.base));
	assert_ok(checkout_resolve(&task->checkout, NULL, &task->record.base, &test_err));
	seed.base = task->record.base;
	assert_ok(give(&seed, &test_err));
}

static void clone_guest(const struct task *record)
{
	AUTO_FREE char *objects = xasprintf("%s/objects\n", record->project.base_store);
	AUTO_FREE char *shallow = xasprintf("%s/shallow", record->project.base_store);
	AUTO_FREE char *sparse = xasprintf("%s/.git/info/sparse-checkout", record->repo);
	AUTO(buf_free) struct buf boundaries = { 0 };
	AUTO(buf_free) struct buf patterns = { 0 };

	test_git_init("guest");
	test_write("guest/.git/objects/info/alternates", objects);
	if (file_read(shallow, LIST_BYTES_MAX, &boundaries, &test_err) == 0)
		test_write("guest/.git/shallow", buf_str(&boundaries));
	if (file_read(sparse, LIST_BYTES_MAX, &patterns, &test_err) == 0) {
		test_write("guest/.git/info/sparse-checkout", buf_str(&patterns));
		test_git("guest", "config", "core.sparseCheckout", "true");
	}
	if (!record->base)
		return;
	test_git("guest", "update-ref", "refs/remotes/origin/base", record->base);
	test_git("guest", "reset", "--quiet", "--hard", record->base);
}

void test_task_start(struct test_task *task, const char *dir)
{
	struct task *record = &task->record;
	AUTO_FREE char *disk = NULL;
	AUTO_FD int lock = -1;

	find_places(&task->places);
	assert_ok(checkout_open(dir, &task->checkout, &test_err));
	*record = (struct task){
		.name = xstrdup(TEST_TASK),
		.repo = xstrdup(task->checkout.top),
		.vm.image = xstrdup("default"),
		.state = TASK_EXITED,
		.launched = true,
	};
	project_for_checkout(task->places.state, &task->checkout, &record->project);
	assert_ok(project_create(&record->project, &task->checkout, &test_err));
	give_head(task, seed_task);
	lock = task_create(task->places.state, record, &test_err);
	assert_ok(lock);
	disk = task_path(record, VM_DISK);
	test_write(disk, "");
	clone_guest(record);
}

void test_task_push(struct test_task *task, const char *branch)
{
	const struct project *project = &task->record.project;
	AUTO_FREE char *objects = project_task_objects(project, TEST_TASK);
	AUTO_FREE char *pack = xasprintf("%s/pack/pack", objects);
	AUTO_FREE char *name = xasprintf(TEST_TASK "/%s", branch);
	AUTO_FREE char *ref = xasprintf("refs/heads/%s", name);

	test_git_input("guest", "HEAD\n", "pack-objects", "--quiet", "--revs", "--local",
		       "--missing=allow-any", "--delta-base-offset", pack);
	test_git(".", "--git-dir", project->bare_clone, "update-ref", ref,
		 test_git("guest", "rev-parse", "HEAD"));
	draft_free(&task->draft);
	assert_ok(draft_open(&task->places, name, &task->draft, &test_err));
}

void test_task_save(struct test_task *task)
{
	test_git("guest", "add", "--all", "--force");
	test_git("guest", "commit", "--quiet", "--allow-empty", "--message", "Work");
	test_task_push(task, "latest");
}

void test_task_send(struct test_task *task)
{
	give_head(task, seed_send);
	test_git("guest", "update-ref", "refs/remotes/origin/base", task->record.base);
}

void test_task_free(struct test_task *task)
{
	draft_free(&task->draft);
	task_free(&task->record);
	checkout_free(&task->checkout);
	places_free(&task->places);
}
