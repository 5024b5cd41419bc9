#include "common/os/rlimit.h"

#include <sys/param.h>
#include <sys/resource.h>

int rlimit_fit_connections(int spare_fds, int fds_each, int max, struct err *err)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return err_sys(err, "cannot read the limit on open files");
	limit.rlim_cur = limit.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &limit) < 0)
		return err_sys(err, "cannot raise the limit on open files");
	if (limit.rlim_cur < (rlim_t)spare_fds + fds_each) {
		err_set(err, "a limit of %d open files leaves none for connections",
			(int)limit.rlim_cur);
		return err_hint(err, "Raise it with 'ulimit -n'.");
	}
	return (int)MIN((limit.rlim_cur - spare_fds) / fds_each, (rlim_t)max);
}

int rlimit_lower(int resource, uint64_t max, const char *what, struct err *err)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, max);
		if (setrlimit(resource, &limit) == 0)
			return 0;
	}
	return err_sys(err, "cannot limit %s", what);
}
