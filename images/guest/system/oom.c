#include "images/guest/system/oom.h"

#include <string.h>

#include "common/os/file.h"

static bool exempt;

static int adjust_score(const char *value, struct err *err)
{
	return file_write("/proc/self/oom_score_adj", value, strlen(value), 0, err);
}

int oom_protect(struct err *err)
{
	exempt = true;
	return adjust_score("-1000", err);
}

int oom_expose(struct err *err)
{
	if (!exempt)
		return 0;
	exempt = false;
	return adjust_score("0", err);
}
