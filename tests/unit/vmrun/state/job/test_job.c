#include "vmrun/state/job/job.h"

#include <sys/stat.h>

#include "common/os/file.h"
#include "tests/unit/support/test.h"
#include "vmrun/state/store/task_record.h"

#define DIR "client/jobs/t/"

static struct job job;

/* A squeue that prints this, unless it is to fail. It also shows which variables it gets. */
static void list(const char *lines)
{
	test_write("listed", lines ?: "");
	test_write("status", lines ? "0" : "1");
}

static int enter(void **state)
{
	AUTO(places_free) struct places client = { 0 };
	AUTO_FREE char *script = NULL;
	AUTO_FREE char *path = NULL;

	if (scratch_enter(state) < 0)
		return -1;
	script = xasprintf("#!/bin/sh\ncd '%s'; env >env; cat listed; exit $(cat status)\n",
			   (char *)*state);
	path = xasprintf("%s/bin:/usr/bin:/bin", (char *)*state);
	test_write("bin/squeue", script);
	assert_ok(chmod("bin/squeue", 0700));
	client = (struct places){ .config = xstrdup("config"),
				  .state = xstrdup("client"),
				  .data = xstrdup("data") };
	job = (struct job)JOB_INIT;
	assert_ok(job_at(&client, "t", &job, &test_err));
	assert_ok(job_write_placeholder(&job, &test_err));
	test_write(DIR JOB_ID, "7\n");
	return setenv("PATH", path, 1);
}

static int leave(void **state)
{
	job_free(&job);
	return scratch_leave(state);
}

#define job_test(name) cmocka_unit_test_setup_teardown(name, enter, leave)

static void assert_stage(const char *listed, enum job_stage stage, enum task_state state,
			 const char *error)
{
	AUTO(task_free) struct task task = { 0 };

	list(listed);
	assert_ok(job_look(&job, 1, &test_err));
	assert_int_equal(job.stage, stage);
	assert_ok(job_read_task(&job, &task, &test_err));
	assert_int_equal(task.state, state);
	assert_string_equal(task.error ?: task.queued_for ?: "", error);
}

/* As a supervisor on another node does, whose lock does not show here. */
static void record_running(void)
{
	AUTO(task_free) struct task task = { 0 };

	assert_ok(task_record_read(job.places.state, "t", &task, &test_err));
	task.state = TASK_RUNNING;
	task.launched = true;
	assert_ok(task_record_write(&task, &test_err));
	test_write(DIR JOB_STORE "/tasks/t/" VM_DISK, "disk");
	test_write(DIR JOB_LOG, "");
}

static void only_slurm_says_whether_a_task_lives(void **state)
{
	(void)state;
	record_running();
	assert_stage("7|RUNNING|None|/x/jobs/t\n", JOB_RUNNING, TASK_RUNNING, "");
	assert_stage("7|A_NEW_STATE|None|/x/jobs/t\n", JOB_RUNNING, TASK_RUNNING, "");
	assert_stage("7|COMPLETING|None|/x/jobs/t\n", JOB_BUSY, TASK_RUNNING, "");
	assert_stage("77|RUNNING|None|/x/jobs/t\n7|NODE_FAIL|None|/x/jobs/t\n", JOB_NONE,
		     TASK_CRASHED,
		     "Slurm job 7 ended as NODE_FAIL: its supervisor was killed, or the host went "
		     "down");
	assert_false(job_has(&job, JOB_ID));
}

static void another_job_with_the_same_id_is_not_ours(void **state)
{
	(void)state;
	test_write(DIR JOB_ORDER, "{}");
	assert_stage("7|PENDING|Resources|/x/jobs/t\n", JOB_QUEUED, TASK_STARTING, "Resources");
	test_write(DIR JOB_NEEDS_KEY, "");
	assert_stage("7|RUNNING|None|/x/jobs/t\n", JOB_STARTING, TASK_STARTING, "");
	assert_stage("7|RUNNING|None|/home/me\n", JOB_NONE, TASK_CRASHED,
		     "Slurm job 7 ended, while it waited for a key");
}

static void a_silent_controller_changes_nothing(void **state)
{
	AUTO(buf_free) struct buf env = { 0 };

	(void)state;
	record_running();
	list(NULL);
	setenv("SQUEUE_PARTITION", "elsewhere", 1);
	assert_fails(job_look(&job, 1, &test_err), "unreachable");
	assert_int_equal(test_err.code, SLURM_UNREACHABLE);
	assert_stage("7|RUNNING|None|/x/jobs/t\n", JOB_RUNNING, TASK_RUNNING, "");
	assert_ok(file_read("env", 65536, &env, &test_err));
	assert_null(strstr(buf_str(&env), "SQUEUE_"));
}

static void an_order_with_no_job_is_given_up_once_its_submitter_has_gone(void **state)
{
	AUTO(job_free) struct job submitter = JOB_INIT;
	struct places client = job.places;

	(void)state;
	client.state = client.client_state;
	assert_ok(job_at(&client, "t", &submitter, &test_err));
	assert_ok(job_lock(&submitter, 0, &test_err));
	assert_ok(job_delete(&job, JOB_ID, &test_err));
	test_write(DIR JOB_ORDER, "{}");
	assert_stage(NULL, JOB_BUSY, TASK_STARTING, "");
	close_fd(&submitter.lock);
	assert_stage(NULL, JOB_NONE, TASK_CRASHED, "its job was never submitted");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		job_test(only_slurm_says_whether_a_task_lives),
		job_test(another_job_with_the_same_id_is_not_ours),
		job_test(a_silent_controller_changes_nothing),
		job_test(an_order_with_no_job_is_given_up_once_its_submitter_has_gone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
