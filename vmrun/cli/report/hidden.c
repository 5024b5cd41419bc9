#include "vmrun/cli/report/hidden.h"

#include <string.h>

#include "bridge/hide/survey.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/record/record.h"
#include "vmrun/state/store/hiding.h"

struct listing {
	json_t *entries;
	const char *share;
	size_t room;
};

static bool add(void *context, const char *path, struct verdict verdict)
{
	struct listing *listing = context;

	if (listing->room-- == 0)
		return false;
	json_array_append_new(
		listing->entries,
		json_pack("{so so ss so ss}", "share", record_string(listing->share), "path",
			  record_string(path), "reason", hiding_reason_name(verdict.reason), "rule",
			  record_string(verdict.rule), "why", hiding_reason_why(verdict.reason)));
	return true;
}

json_t *hidden_report(const struct places *places, const struct task *task, struct err *err)
{
	AUTO(survey_close) struct survey survey = { 0 };
	AUTO(strv_free) struct strv words = { 0 };
	json_auto_t *entries = json_array();
	bool complete = true;

	hiding_words(places, task, &words);
	if (survey_open(&survey, strv_array(&words), err) < 0)
		return NULL;
	for (size_t i = 0; i < task->shares.len; i++) {
		const char *share = task->shares.items[i];
		const char *dir = strchr(share, '/');
		AUTO_FREE char *name = xstrndup(share, dir - share - 1);

		complete &= survey_walk(&survey, dir, add,
					&(struct listing){ entries, name, HIDDEN_PER_SHARE_MAX });
	}
	return json_pack("{sO sb}", "hidden", entries, "complete", complete);
}
