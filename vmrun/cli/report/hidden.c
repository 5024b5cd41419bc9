#include "vmrun/cli/report/hidden.h"

#include "bridge/hide/hidden_paths.h"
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
	AUTO(hide_policy_free) struct hide_policy policy = { 0 };
	AUTO(hidden_paths_close) struct hidden_paths paths = { 0 };
	json_auto_t *entries = json_array();
	bool complete = true;

	if (hiding_policy(places, task, &policy, err) < 0 ||
	    hidden_paths_open(&paths, &policy, err) < 0)
		return NULL;
	for (size_t i = 0; i < task->shares.len; i++) {
		const struct share *share = &task->shares.items[i];
		struct listing listing = { entries, share->name, HIDDEN_PER_SHARE_MAX };

		complete &= hidden_paths_list(&paths, share->dir, add, &listing);
	}
	return json_pack("{sO sb}", "hidden", entries, "complete", complete);
}
