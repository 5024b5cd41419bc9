/* vmrun-supervisor: see supervisor.h, and vmrun/vm/control/protocol.h for how it is started. */
#include <signal.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "common/wire/channel.h"
#include "vmrun/state/store/events.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/vm/control/protocol.h"
#include "vmrun/vm/host/kvm.h"
#include "vmrun/vm/supervisor/children.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/connection_rate.h"
#include "vmrun/vm/supervisor/ending.h"
#include "vmrun/vm/supervisor/inboxes.h"
#include "vmrun/vm/supervisor/isolate.h"
#include "vmrun/vm/supervisor/machine.h"
#include "vmrun/vm/supervisor/standby.h"
#include "vmrun/vm/supervisor/traffic_log.h"

#define HOST_LOG_MAX (512 * KIB)

static int open_logs(struct supervisor *sup, struct err *err)
{
	AUTO_FREE char *host = task_path(&sup->task, TASK_HOST_LOG);

	if (log_open(&sup->host_log, host, HOST_LOG_MAX, err) < 0 ||
	    events_open(&sup->event_log, &sup->task, err) < 0)
		return -1;
	dup2(sup->host_log.fd, STDERR_FILENO);
	return 0;
}

/* What must work before a failure can take the ordinary way out. */
static int prepare(struct supervisor *sup, const char *name, struct err *err)
{
	AUTO_FREE char *pool = sup->standby ? places_standby(&sup->places) : NULL;

	if (task_record_read(pool ?: sup->places.state, name, &sup->task, err) < 0)
		return -1;
	if (sup->rescuing) {
		/* This VM's failure is not the task's, and the lack of KVM must not cost work. */
		str_replace(&sup->task.error, NULL);
		sup->task.vm.kvm = sup->task.vm.kvm && kvm_check(err) == 0;
		if (!sup->task.vm.kvm)
			sup->task.vm.cpus = EMULATED_CPUS;
	}
	if (open_logs(sup, err) < 0 || isolate_enter(sup, err) < 0)
		return -1;
	sup->task.supervisor_pid = isolate_host_pid(sup, getpid());
	sup->loop = event_base_new();
	if (!sup->loop)
		return err_sys(err, "cannot create an event loop");
	if (connection_rate_init(sup, err) < 0)
		return -1;
	children_init(sup);
	ending_init(sup);
	inboxes_init(sup);
	traffic_log_init(sup);
	clients_init(sup);
	if (sup->standby)
		return standby_listen(sup, err);
	clients_add_launcher(sup, SUPERVISOR_LAUNCHER_FD);
	return 0;
}

static int boot(struct supervisor *sup, struct err *err)
{
	if (image_open(sup->places.data, sup->task.vm.image, &sup->image, err) < 0 ||
	    machine_start(sup, err) < 0)
		return -1;
	if (sup->standby)
		return 0;
	if (sup->rescuing) {
		events_write(sup->event_log.fd, "rescue", json_object());
		return 0;
	}
	events_write_boot(sup->event_log.fd, &sup->task);
	return clients_listen(sup, err) < 0 ? -1 : task_record_write(&sup->task, err);
}

static void set_git_variables_aside(struct strv *env)
{
	for (const char *const *name = ARGV(SUPERVISOR_GIT_VARIABLES); *name; name++) {
		if (getenv(*name))
			strv_push_owned(env, xasprintf("%s=%s", *name, getenv(*name)));
		unsetenv(*name);
	}
}

int main(int argc, char **argv)
{
	static struct supervisor sup;
	AUTO(msg_free) struct msg farewell = { .type = CONTROL_ENDED };
	struct err err;

	sup.rescuing = argc == 6 && str_eq(argv[5], SUPERVISOR_RESCUE_ARG);
	if (argc == 6 && str_eq(argv[5], SUPERVISOR_STANDBY_ARG))
		standby_init(&sup, SUPERVISOR_LAUNCHER_FD);
	if (argc != 5 && !sup.rescuing && !sup.standby) {
		say("this program is for vmrun to start");
		return 2;
	}
	signal(SIGPIPE, SIG_IGN);
	sup.places = (struct places){ .state = argv[1], .data = argv[2], .config = argv[3] };
	set_git_variables_aside(&sup.git_env);
	if (prepare(&sup, argv[4], &err) < 0) {
		msg_add(&farewell, "error", err.text);
		channel_send(SUPERVISOR_LAUNCHER_FD, &farewell, &err);
		return 1;
	}
	if (boot(&sup, &err) < 0)
		ending_fail(&sup, DAMAGE_TOTAL, &err);
	return event_base_dispatch(sup.loop) < 0;
}
