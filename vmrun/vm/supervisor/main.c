/* vmrun-supervisor: see supervisor.h, and vmrun/vm/control/protocol.h for how it is started. */
#include <signal.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "common/wire/channel.h"
#include "vmrun/state/store/events.h"
#include "vmrun/vm/control/protocol.h"
#include "vmrun/vm/supervisor/children.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/connection_rate.h"
#include "vmrun/vm/supervisor/ending.h"
#include "vmrun/vm/supervisor/host_ports.h"
#include "vmrun/vm/supervisor/inboxes.h"
#include "vmrun/vm/supervisor/isolate.h"
#include "vmrun/vm/supervisor/machine.h"
#include "vmrun/vm/supervisor/role.h"
#include "vmrun/vm/supervisor/traffic_log.h"

#define HOST_LOG_MAX (512 * KIB)

static int open_logs(struct supervisor *sup, struct err *err)
{
	AUTO_FREE char *host = vm_path(&sup->vm, VM_HOST_LOG);

	if (log_open(&sup->host_log, host, HOST_LOG_MAX, err) < 0 ||
	    events_open(&sup->event_log, sup->vm.dir, err) < 0)
		return -1;
	dup2(sup->host_log.fd, STDERR_FILENO);
	return 0;
}

/* Sets up all that ending_fail() needs. A failure here can only be sent to the launcher. */
static int prepare(struct supervisor *sup, const char *operand, struct err *err)
{
	sup->rules = &sup->vm.rules;
	sup->blocked = &sup->vm.blocked;
	if (sup->role->describe(sup, operand, err) < 0 || open_logs(sup, err) < 0 ||
	    isolate_enter(sup, err) < 0)
		return -1;
	sup->vm.supervisor_pid = isolate_host_pid(sup, getpid());
	sup->loop = event_base_new();
	if (!sup->loop)
		return err_sys(err, "cannot create an event loop");
	if (connection_rate_init(sup, err) < 0)
		return -1;
	children_init(sup);
	ending_init(sup);
	host_ports_init(sup);
	inboxes_init(sup);
	traffic_log_init(sup);
	clients_init(sup);
	if (sup->role->take_launcher)
		return sup->role->take_launcher(sup, err);
	clients_add_launcher(sup, SUPERVISOR_LAUNCHER_FD);
	return 0;
}

static int boot(struct supervisor *sup, struct err *err)
{
	if (image_open(sup->places.data, sup->vm.spec.image, &sup->image, err) < 0 ||
	    machine_start(sup, err) < 0)
		return -1;
	return sup->role->on_booting ? sup->role->on_booting(sup, err) : 0;
}

static const struct role *find_role(const char *name)
{
	const struct role *roles[] = { &task_role, &rescue_role, &standby_role, &build_role };

	for (size_t i = 0; i < ARRAY_LEN(roles); i++)
		if (str_eq(roles[i]->name, name))
			return roles[i];
	return NULL;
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
	AUTO(msg_free) struct msg ended = { .type = CONTROL_ENDED };
	struct err err;

	sup.role = argc == 6 ? find_role(argv[4]) : NULL;
	if (!sup.role) {
		say("this program is for vmrun to start");
		return 2;
	}
	signal(SIGPIPE, SIG_IGN);
	sup.places = (struct places){ .state = argv[1], .data = argv[2], .config = argv[3] };
	set_git_variables_aside(&sup.user_env);
	if (prepare(&sup, argv[5], &err) < 0) {
		msg_add(&ended, "error", err.text);
		channel_send(SUPERVISOR_LAUNCHER_FD, &ended, &err);
		return 1;
	}
	if (boot(&sup, &err) < 0)
		ending_fail(&sup, DAMAGE_TOTAL, &err);
	return event_base_dispatch(sup.loop) < 0;
}
