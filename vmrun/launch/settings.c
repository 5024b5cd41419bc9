#include "vmrun/launch/settings.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "common/text/units.h"
#include "vmrun/host/kvm.h"
#include "vmrun/launch/run_request.h"

#define CPUS_DEFAULT 2
#define CPUS_MAX 64
#define MEMORY_DEFAULT (2 * GIB)
#define MEMORY_MIN (256 * MIB)
#define DISK_DEFAULT (32 * GIB)
#define DISK_MAX (1024 * GIB)

static int read_cpus(const char *text, uint64_t *cpus, struct err *err)
{
	*cpus = MIN(CPUS_DEFAULT, sysconf(_SC_NPROCESSORS_ONLN));
	if (text && (!units_parse_u64(text, cpus) || *cpus < 1 || *cpus > CPUS_MAX))
		return err_set(err, "--cpus takes a whole number from 1 to %d, not '%s'", CPUS_MAX,
			       text);
	return 0;
}

/* *bytes comes in as the default, and goes out as whole mebibytes. */
static int read_size(const struct invocation *call, const char *option, uint64_t min, uint64_t max,
		     uint64_t *bytes, struct err *err)
{
	const char *text = option_value(call, option);

	*bytes = MIN(*bytes, max);
	if (text && units_parse_size(text, bytes, err) < 0)
		return err_wrap(err, "--%s", option);
	if (*bytes < min || *bytes > max)
		return err_set(err, "--%s must be from %s to %s on this machine", option,
			       units_size(min).text, units_size(max).text);
	*bytes -= *bytes % MIB;
	return 0;
}

static int read_timeout(const char *text, uint64_t *ms, struct err *err)
{
	if (text && units_parse_duration(text, ms, err) < 0)
		return err_wrap(err, "--timeout");
	return 0;
}

int settings_read(const struct invocation *call, struct task *task, struct err *err)
{
	uint64_t host_memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

	str_replace(&task->name, option_value(call, "name"));
	task->memory_bytes = MEMORY_DEFAULT;
	task->disk_bytes = DISK_DEFAULT;
	task->discard_at_end = option_given(call, "rm");
	option_values(call, "env", &task->env);
	strv_extend(&task->command, strv_array(&call->guest_command));

	if ((task->name && task_check_name(task->name, err) < 0) ||
	    read_cpus(option_value(call, "cpus"), &task->cpus, err) < 0 ||
	    read_size(call, "memory", MEMORY_MIN, host_memory, &task->memory_bytes, err) < 0 ||
	    read_size(call, "disk", MIB, DISK_MAX, &task->disk_bytes, err) < 0 ||
	    read_timeout(option_value(call, "timeout"), &task->timeout_ms, err) < 0)
		return -1;
	return run_request_check_env(&task->env, err);
}

int settings_choose_accel(const char *accel, struct task *task, struct err *err)
{
	if (!str_eq(accel, "auto") && !str_eq(accel, "kvm") && !str_eq(accel, "tcg"))
		return err_set(err, "--accel takes auto, kvm or tcg, not '%s'", accel);
	task->kvm = !str_eq(accel, "tcg") && kvm_check(err) == 0;
	if (task->kvm || str_eq(accel, "tcg"))
		return 0;
	if (str_eq(accel, "kvm")) {
		err->text[strcspn(err->text, "\n")] = '\0';
		err_wrap(err, "cannot use KVM");
		return err_hint(err, "See 'vmrun doctor', or emulate with --accel tcg.");
	}
	say("warning: no KVM (see 'vmrun doctor'); emulation is slower, and not a boundary that "
	    "QEMU "
	    "vouches for");
	return 0;
}

int settings_use_image(const struct image *image, struct task *task, struct err *err)
{
	uint64_t least_mib = (image->root_bytes + MIB - 1) / MIB;

	if (task->disk_bytes < image->root_bytes)
		return err_set(err, "--disk must be at least %" PRIu64 "M, the size of the image",
			       least_mib);
	str_replace(&task->image, image->id);
	return 0;
}
