#include "common/sandbox/syscall_filter.h"

#include <linux/seccomp.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

/*
 * The rules were written for the calls of Linux 6.1. Later ones fail as they would there, so a
 * newer library falls back to an older call, and a deny-list lets nothing unforeseen through.
 */
#define CALLS_KNOWN 451
#define CALLS_MAX 512

#define CODE_SECCOMP 1 /* the kernel's SYS_SECCOMP, which glibc lacks */

/* Looked up beforehand, since a signal handler cannot allocate. */
static const char *call_names[CALLS_KNOWN];

DEFINE_AUTO(void, seccomp_release)

static struct iovec text(const char *string)
{
	return (struct iovec){ (char *)string, strlen(string) };
}

static void on_denied(int signal, siginfo_t *info, void *context)
{
	unsigned call = info->si_code == CODE_SECCOMP ? info->si_syscall : CALLS_KNOWN;
	const char *name = call < CALLS_KNOWN ? call_names[call] : NULL;
	const struct iovec line[] = {
		text(program_invocation_short_name),
		text(": its sandbox denied the system call "),
		text(name ?: "of an unknown number"),
		text("\n  This is a bug in vmrun, or an attack by the guest: please report it.\n"),
	};

	(void)signal;
	(void)context;
	syscall(SYS_writev, STDERR_FILENO, line, ARRAY_LEN(line));
	syscall(SYS_exit_group, SYSCALL_DENIED_STATUS);
}

/*
 * The kernel skips a denied call whatever the handler does, so replacing the handler gains nothing.
 */
static void report_denials(void)
{
	struct sigaction action = { .sa_sigaction = on_denied, .sa_flags = SA_SIGINFO };

	for (int call = 0; call < CALLS_KNOWN; call++)
		call_names[call] = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, call);
	sigaction(SIGSYS, &action, NULL);
}

/* add_rule() and load() return a negative errno, as libseccomp does. */
static int add_rule(scmp_filter_ctx program, struct call_rule rule)
{
	unsigned count = 0;

	for (; count < RULE_CONDITIONS_MAX && rule.when[count].op; count++)
		if (rule.when[count].datum_a == RULE_OWN_PID)
			rule.when[count].datum_a = getpid();
	return seccomp_rule_add_array(program, rule.action, rule.call, count, rule.when);
}

static int load(scmp_filter_ctx program, const struct syscall_filter *filter)
{
	int status = seccomp_attr_set(program, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);

	status = status ?: seccomp_attr_set(program, SCMP_FLTATR_API_SYSRAWRC, 1);
	for (const struct call_rule *const *list = filter->lists; *list; list++)
		for (const struct call_rule *rule = *list; rule->action; rule++)
			status = status ?: add_rule(program, *rule);
	for (int call = CALLS_KNOWN; call < CALLS_MAX; call++)
		status = status ?: seccomp_rule_add(program, SCMP_ACT_ERRNO(ENOSYS), call, 0);
	return status ?: seccomp_load(program);
}

int syscall_filter_check(struct err *err)
{
	uint32_t action = SECCOMP_RET_KILL_PROCESS;

	if (syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) == 0)
		return 0;
	err_sys(err, "the sandboxes need seccomp filters");
	return err_hint(err, "Boot a kernel built with CONFIG_SECCOMP_FILTER. In a container, "
			     "allow the seccomp system call.");
}

int syscall_filter_apply(const struct syscall_filter *filter, struct err *err)
{
	AUTO(seccomp_release_ptr) scmp_filter_ctx program = NULL;

	if (syscall_filter_check(err) < 0)
		return -1;
	program = seccomp_init(filter->is_allow_list ? SCMP_ACT_TRAP : SCMP_ACT_ALLOW);
	if (!program)
		return err_set(err, "cannot create a seccomp filter");
	if (filter->is_allow_list)
		report_denials();
	errno = -load(program, filter);
	return errno ? err_sys(err, "cannot raise the seccomp filter") : 0;
}
