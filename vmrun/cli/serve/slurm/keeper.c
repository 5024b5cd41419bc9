/*
 * The one process of a job. It carries out the stored order, and stays until the task has ended,
 * since Slurm kills all that a job leaves behind. With no order, it only holds the node for a
 * rescue.
 */
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/os/rlimit.h"
#include "common/os/unix_socket.h"
#include "common/text/say.h"
#include "common/wire/channel.h"
#include "vmrun/cli/serve/slurm/slurm.h"
#include "vmrun/state/link/client_id.h"
#include "vmrun/state/link/errand.h"
#include "vmrun/task/launch/away/carry_out.h"
#include "vmrun/task/launch/same_image.h"

#define POLL_MS 200
/* For the login node to store our id, and for that to show here. */
#define ID_TIMEOUT_MS 120000
/* For an attached `run` to come and take the session. */
#define CLIENT_TIMEOUT_MS 60000
/* For the requests that are under way when the task ends, and for that of a rescue to come. */
#define STEPS_TIMEOUT_MS 60000
/* For the last output of a step, which is still in Slurm's hands when the step has ended. */
#define FLUSH_MS 500

struct start {
	const struct job *job;
	struct msg request;
	struct copy copy;
	struct order order;
	int client; /* the step that brought the keys, or -1 */
};

static void start_free(struct start *start)
{
	order_free(&start->order);
	copy_close(&start->copy);
	msg_free(&start->request);
	close_fd(&start->client);
}

static int await_own_id(struct job *job, struct err *err)
{
	uint64_t own = strtoull(getenv("SLURM_JOB_ID") ?: "", NULL, 10);
	int64_t deadline = clock_deadline(ID_TIMEOUT_MS);

	while (job_read_id(job, err) == 0 && job->id == 0 && job_has(job, JOB_STORE) &&
	       clock_left_ms(deadline) > 0)
		poll(NULL, 0, POLL_MS);
	return own > 0 && job->id == own ? 0 : err_set(err, "%s is not this job's", job->dir);
}

static int take_keys(struct start *start, int listener, struct err *err)
{
	AUTO_FD int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	struct msg keys = { 0 };
	int result = 0;

	/* If the link broke before the keys came, they may come again. */
	if (client >= 0 && channel_recv(client, &keys, ERRAND_SILENCE_MS, err) == 0) {
		result = order_read_keys(&keys, &start->order.launch, err);
		start->client = take_fd(&client);
	}
	buf_wipe(&keys.body);
	return result;
}

/* Waits for keys as long as the job lasts: Slurm's warning then ends us. */
static int await_client(struct start *start, struct err *err)
{
	bool has_keys = msg_get_u64(&start->request, "has_keys", 0);
	int64_t deadline = clock_deadline(has_keys ? NO_TIMEOUT : CLIENT_TIMEOUT_MS);
	AUTO_FREE char *path = job_path(start->job, JOB_SOCKET);
	AUTO_FD int listener = -1;

	if (!has_keys && !msg_get_u64(&start->request, "attached", 0))
		return 0;
	listener = socket_listen(path, err);
	if (listener < 0 || (has_keys && job_write(start->job, JOB_NEEDS_KEY, NULL, err) < 0))
		return -1;
	while (start->client < 0 && clock_wait_fd(listener, POLLIN, deadline) == 0)
		if (take_keys(start, listener, err) < 0)
			return -1;
	return job_delete(start->job, JOB_SOCKET, err) < 0
		       ? -1
		       : job_delete(start->job, JOB_NEEDS_KEY, err);
}

/* The task of --from is in another store. */
static int reuse_image(struct start *start, struct err *err)
{
	struct config *config = &start->order.config;
	struct places client = start->job->places;
	AUTO(job_free) struct job earlier = JOB_INIT;

	client.state = client.client_state;
	if (!config->task.from)
		return 0;
	if (job_at(&client, config->task.from, &earlier, err) < 0)
		return -1;
	return same_image_reuse(job_exists(&earlier) ? &earlier.places : &client, &config->settings,
				&config->task, err);
}

static int read_order(struct start *start, struct err *err)
{
	const struct job *job = start->job;
	AUTO(buf_free) struct buf text = { 0 };

	if (job_read(job, JOB_REQUEST, &start->request.body, err) < 0 ||
	    job_read(job, JOB_ORDER, &text, err) < 0 ||
	    order_read(&job->places, &text, &start->order, err) < 0)
		return -1;
	start->order.is_of_job = true;
	if (start->order.kind != ORDER_NEW)
		return 0;
	if (copy_open(&job->places, msg_get(&start->request, "copy") ?: "", &start->copy, err) < 0)
		return -1;
	return reuse_image(start, err);
}

static void held_signals(sigset_t *set)
{
	sigemptyset(set);
	sigaddset(set, SIGCHLD);
	sigaddset(set, SIGTERM);
	sigaddset(set, SLURM_WARNING);
}

static int launch(struct start *start, struct err *err)
{
	sigset_t held;

	if (rlimit_lower(RLIMIT_CORE, NO_CORE_BYTES, "core dumps", err) < 0 ||
	    read_order(start, err) < 0 || await_client(start, err) < 0 ||
	    carry_out_prepare(&start->order, &start->copy, err) < 0)
		return -1;
	/* Until now there was nothing to save. */
	held_signals(&held);
	sigprocmask(SIG_BLOCK, &held, NULL);
	return carry_out_launch(&start->order, err);
}

/* The step gets the command's session, if there is one, with the answer. */
static void carry_out(const struct job *job)
{
	AUTO(start_free)
	struct start start = { job, .copy = COPY_INIT, .order = ORDER_INIT, .client = -1 };
	AUTO(msg_free) struct msg answer = { .type = MSG_DONE };
	AUTO(buf_free) struct buf why = { 0 };
	struct err err;

	if (launch(&start, &err) < 0) {
		msg_set_failed(&answer, &err);
		buf_puts(&why, err.text);
		job_write(job, JOB_FAILURE, &why, &err);
	} else if (job_delete(job, JOB_ORDER, &err) < 0) {
		say("warning: %s", err.text);
	}
	if (start.client >= 0 && answer.type == MSG_DONE)
		channel_send_fd(start.client, &answer, start.order.launch.control.fd, &err);
	else if (start.client >= 0)
		channel_send(start.client, &answer, &err);
	if (answer.type == MSG_DONE && inbox_deliver(job, &err) < 0)
		say("warning: %s", err.text);
}

static void stop_task(const struct job *job, bool timed_out)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(msg_free) struct msg stop = { .type = CONTROL_STOP };
	struct err ignored;

	msg_add_u64(&stop, "timed_out", timed_out);
	if (control_connect(&job->places, job->task, &control, &ignored) == 0)
		control_call(&control, &stop, NULL, &ignored);
}

/* The supervisor is our last child. */
static void outlast_task(const struct job *job)
{
	sigset_t held;
	pid_t ended;

	held_signals(&held);
	sigprocmask(SIG_BLOCK, &held, NULL);
	while ((ended = waitpid(-1, NULL, WNOHANG)) >= 0) {
		int signal = ended > 0 ? SIGCHLD : sigwaitinfo(&held, NULL);

		if (signal == SIGTERM || signal == SLURM_WARNING)
			stop_task(job, signal == SLURM_WARNING);
	}
}

/* The login node cancels the job when the rescue is over, unless it was killed itself. */
static void outlast_rescue(int steps)
{
	int64_t deadline = clock_deadline(STEPS_TIMEOUT_MS);

	signal(SLURM_WARNING, SIG_IGN);
	while (clock_left_ms(deadline) > 0) {
		if (flock(steps, LOCK_EX | LOCK_NB) < 0)
			deadline = clock_deadline(STEPS_TIMEOUT_MS);
		flock(steps, LOCK_UN);
		sleep(1);
	}
}

static int keep(struct job *job, struct err *err)
{
	AUTO_FREE char *path = job_path(job, JOB_STEPS);
	AUTO_FD int steps = -1;

	if (await_own_id(job, err) < 0 || fence_raise(job, err) < 0 ||
	    (steps = file_lock(path, LOCK_UN, 0, err)) < 0)
		return -1;
	if (job_has(job, JOB_ORDER)) {
		carry_out(job);
		outlast_task(job);
	} else {
		outlast_rescue(steps);
	}
	unlink(path);
	fd_lock(steps, LOCK_EX, STEPS_TIMEOUT_MS);
	poll(NULL, 0, FLUSH_MS);
	return 0;
}

int keeper_main(const char *client, const char *task)
{
	AUTO(places_free) struct places places = { 0 };
	AUTO(job_free) struct job job = JOB_INIT;
	struct err err;

	if (places_find(&places, &err) < 0 || client_id_enter(&places, client, &err) < 0 ||
	    job_at(&places, task, &job, &err) < 0 || keep(&job, &err) < 0)
		return say_failure(&err, 1);
	return 0;
}
