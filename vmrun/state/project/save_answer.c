#include "vmrun/state/project/save_answer.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/escape.h"
#include "vmrun/state/project/refs.h"

int save_answer_confirm(const struct project *project, const char *task, const struct msg *answer,
			struct err *err)
{
	AUTO_FREE char *prefix = xasprintf("refs/heads/%s/", task);
	AUTO(ref_list_free) struct ref_list branches = { 0 };

	if (refs_read(project, prefix, &branches, err) < 0)
		return -1;
	if (!str_eq(msg_get(answer, "latest") ?: "", ref_list_find(&branches, "latest") ?: ""))
		return err_set(err, "%s/latest is not what the guest says that it saved", task);
	return 0;
}

void save_answer_left_behind(const struct msg *answer, char **line)
{
	const char *text = msg_get(answer, "left_behind");
	AUTO(buf_free) struct buf safe = { 0 };

	if (text)
		escape_append(&safe, text, strnlen(text, LEFT_BEHIND_MAX), ESCAPE_LINE);
	str_replace(line, text ? buf_str(&safe) : NULL);
}
