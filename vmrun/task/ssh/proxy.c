#include "vmrun/task/ssh/proxy.h"

#include <fcntl.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/guest.h"
#include "vmrun/task/launch/run_request.h"
#include "vmrun/task/ssh/client.h"
#include "vmrun/task/ssh/settings.h"
#include "vmrun/task/ssh/sshd.h"
#include "vmrun/task/terminal/session.h"

#define START_TIMEOUT_MS 120000

/*
 * With ControlPersist, ssh gives us /dev/null as standard error, since we outlast it. This borrows
 * ssh's own, so that the user learns why a connection failed. Returns ours, to put back, or -1.
 */
static int borrow_stderr(const struct ssh_client *client)
{
	const char *persist = ssh_client_setting(client, "controlpersist") ?: "no";
	bool is_muted = ssh_client_setting(client, "controlpath") && !str_eq(persist, "no");
	AUTO_FD int theirs = is_muted ? ssh_client_open_stderr() : -1;
	int ours = theirs < 0 ? -1 : fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);

	if (ours >= 0)
		dup2(theirs, STDERR_FILENO);
	return ours;
}

static int serve(struct control *control, const struct task *task, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = GUEST_RUN };
	AUTO_FD int stream = control_open_guest(control, err);
	struct session_end end;

	if (stream < 0)
		return -1;
	msg_add(&request, "arg", SSHD_SERVE);
	msg_add(&request, "dir", "/");
	run_request_fill(&request, task, &(struct strv){ 0 }, false);
	if (channel_call(stream, &request, NULL, START_TIMEOUT_MS, err) < 0 ||
	    session_relay(stream, SESSION_ON_PIPES, &end, err) < 0)
		return control_explain(control, err);
	if (end.kind != SESSION_INTERRUPTED)
		return end.status;
	msg_expect(&end.last, SESSION_EXIT, err);
	msg_free(&end.last);
	return -1;
}

int ssh_proxy_run(const struct places *places, const char *host, struct err *err)
{
	size_t suffix_len = str_ends_with(host, SSH_HOST_SUFFIX) ? strlen(SSH_HOST_SUFFIX) : 0;
	AUTO_FREE char *name = xstrndup(host, strlen(host) - suffix_len);
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(task_free) struct task task = { 0 };
	AUTO(ssh_client_free) struct ssh_client client = { 0 };
	AUTO_FD int own_stderr = -1;

	if (ssh_client_read(&client, err) < 0)
		return -1;
	own_stderr = borrow_stderr(&client);
	if (ssh_settings_check(&client, err) < 0 ||
	    control_connect(places, name, &control, err) < 0 ||
	    task_read(places->state, name, &task, err) < 0 || sshd_lend(places, &control, err) < 0)
		return -1;
	if (own_stderr >= 0)
		dup2(own_stderr, STDERR_FILENO);
	return serve(&control, &task, err);
}
