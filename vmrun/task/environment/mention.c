#include "vmrun/task/environment/mention.h"

#include <fcntl.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/task/settings/environment.h"

static bool is_first_time(const struct project *project, const struct environment_kind *kind)
{
	AUTO_FREE char *path = xasprintf("%s/" PROJECT_MENTIONED "%s", project->dir, kind->name);
	AUTO_FD int mark = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return mark >= 0;
}

void environment_mention(const struct task *task)
{
	for (enum environment i = 0; i < ENVIRONMENT_COUNT; i++) {
		const struct environment_kind *kind = &environment_kinds[i];
		const char *file = environment_find_file(kind, task->repo);

		if (file && is_first_time(&task->project, kind))
			say("this project has a %s. For its tools, add: --environment %s", file,
			    kind->name);
	}
}
