#include "tests/unit/vmrun/task/copy/rig.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/base/str.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/wire/channel.h"
#include "vmrun/state/store/hiding.h"

/* What the other processes report. */
struct report {
	size_t bytes_sent;
	size_t round_trips;
	struct err err;
};

void sh(const char *script)
{
	test_git(".", "version");
	assert_ok(
		spawn_check(&(struct spawn){ .argv = ARGV("sh", "-ec", script) }, NULL, &test_err));
}

static void side_free(struct side *side)
{
	places_free(&side->places);
	checkout_free(&side->checkout);
	task_free(&side->task);
	seed_free(&side->seed);
	*side = (struct side){ 0 };
}

void rig_free(struct rig *rig)
{
	copy_close(&rig->copy);
	side_free(&rig->here);
	side_free(&rig->there);
}

static void side_open(struct side *side, const char *machine, unsigned number)
{
	AUTO_FREE char *cwd = getcwd(NULL, 0);

	side->places = (struct places){ .config = xasprintf("%s/%s/config", cwd, machine),
					.state = xasprintf("%s/%s/state", cwd, machine),
					.data = xasprintf("%s/%s/data", cwd, machine) };
	side->task.name = xasprintf("t%u", number);
	side->task.vm.image = xstrdup("image");
	side->seed = (struct seed){ &side->task.project, &side->checkout, .task = side->task.name };
}

static void seed(struct side *side)
{
	assert_ok(hiding_policy(&side->places, &side->task, &side->seed.hiding, &test_err));
	assert_ok(project_create(&side->task.project, side->seed.checkout, &test_err));
	assert_ok(seed_task(&side->seed, &test_err));
}

void rig_prepare(struct rig *rig, const char *checkout)
{
	static unsigned launches;
	struct side *here = &rig->here;
	struct task *task = &here->task;

	rig_free(rig);
	side_open(here, "here", ++launches);
	side_open(&rig->there, THERE, launches);
	assert_ok(checkout_open(checkout, &here->checkout, &test_err));
	assert_ok(checkout_resolve(&here->checkout, rig->base, &task->base, &test_err));
	project_for_checkout(here->places.state, &here->checkout, &task->project);
	task->repo = xstrdup(here->checkout.top);
	shares_push(&task->shares, basename(task->repo), task->repo);
	for (const char *const *dir = rig->shares; dir && *dir; dir++) {
		AUTO_FREE char *real = realpath(*dir, NULL);

		assert_non_null(real);
		shares_push(&task->shares, basename(real), real);
	}
	strv_extend(&task->hide, rig->hide ?: ARGV(NULL));
	strv_extend(&task->unhide, rig->unhide ?: ARGV(NULL));
	strv_extend(&task->vm.limits, rig->limits ?: ARGV(NULL));
	here->seed.base = task->base;
	here->seed.from = rig->from;
	here->seed.changes = rig->dirty ? SEED_TAKE_CHANGES : SEED_IGNORE_CHANGES;
	seed(here);
}

struct copy_plan *rig_plan(const struct rig *rig)
{
	const struct side *here = &rig->here;

	return copy_plan_make(&(struct copy_order){ &here->places, &here->task, &here->seed, 0 },
			      &test_err);
}

/* Carries bytes both ways until an end hangs up. A round trip is each time that the sender waits.
 */
static void relay(int sender, int receiver, size_t cut_after, struct report *report)
{
	struct pollfd ends[] = { { .fd = receiver, .events = POLLIN },
				 { .fd = sender, .events = POLLIN } };
	static char data[65536];
	bool has_sent = false;

	while (report->bytes_sent < cut_after && poll(ends, ARRAY_LEN(ends), -1) > 0) {
		bool is_answer = ends[0].revents;
		ssize_t len = read(is_answer ? receiver : sender, data,
				   is_answer ? sizeof(data)
					     : MIN(sizeof(data), cut_after - report->bytes_sent));

		if (len <= 0)
			return;
		report->round_trips += is_answer && has_sent;
		report->bytes_sent += is_answer ? 0 : len;
		has_sent = !is_answer;
		fd_write_all(is_answer ? sender : receiver, data, len);
	}
}

/* Forks a sender and a relay, so that the receiver runs in the test's own process. */
int rig_carry(struct rig *rig, struct copy_plan *plan)
{
	struct report *report = mmap(NULL, sizeof(*report), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	AUTO(msg_free) struct msg answer = { 0 };
	int ours, theirs, result, status;
	pid_t pid;

	signal(SIGPIPE, SIG_IGN);
	copy_close(&rig->copy);
	assert_ok(channel_pair(&ours, &theirs, &test_err));
	pid = fork();
	if (pid == 0) {
		int near, far;

		close(ours);
		channel_pair(&near, &far, &report->err);
		if (fork() == 0) {
			close(near);
			relay(far, theirs, rig->cut_after ?: SIZE_MAX, report);
			_exit(0);
		}
		close(far);
		close(theirs);
		result = copy_send(plan, near, &report->err) < 0 ? -1
								 : copy_await(near, &report->err);
		close(near);
		wait(NULL);
		_exit(result < 0);
	}
	close(theirs);
	result = copy_receive(&rig->there.places, ours, &rig->copy, &test_err);
	if (result < 0) {
		msg_set_failed(&answer, &test_err);
		channel_send(ours, &answer, &test_err);
	}
	close(ours);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_true(WIFEXITED(status));
	rig->bytes_sent = report->bytes_sent;
	rig->round_trips = report->round_trips;
	test_err = report->err;
	munmap(report, sizeof(*report));
	return WEXITSTATUS(status) == 0 ? result : -1;
}

void rig_settle(struct rig *rig)
{
	struct side *there = &rig->there;
	AUTO_FREE char *shares = xasprintf("%s/shares", rig->copy.dir);
	AUTO_FD int lock = -1;

	copy_use(&there->places, &rig->copy, &there->task, &there->seed);
	lock = task_create(there->places.state, &there->task, &test_err);
	assert_ok(lock);
	seed(there);
	unlink("shares");
	assert_int_equal(symlink(shares, "shares"), 0);
}

static char *print_request(const struct side *side)
{
	AUTO(strv_free) struct strv fields = { 0 };

	strv_split(&fields, buf_str(&side->seed.request.body), side->seed.request.body.len, '\0');
	return strv_join(&fields, "\n");
}

void rig_launch(struct rig *rig, const char *checkout)
{
	AUTO(copy_plan_free_ptr) struct copy_plan *plan = NULL;
	AUTO_FREE char *here = NULL, *there = NULL;

	rig_prepare(rig, checkout);
	plan = rig_plan(rig);
	assert_ok(plan ? rig_carry(rig, plan) : -1);
	rig_settle(rig);
	here = print_request(&rig->here);
	there = print_request(&rig->there);
	assert_string_equal(here, there);
	assert_string_equal(rig->here.task.project.id, rig->there.task.project.id);
}
