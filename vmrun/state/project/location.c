#include "vmrun/state/project/location.h"

#include "common/base/alloc.h"
#include "common/os/file.h"
#include "common/record/record.h"
#include "vmrun/state/checkout/reachable.h"

static char *record_path(const struct project *project)
{
	return xasprintf("%s/" PROJECT_RECORD, project->dir);
}

int location_read(const struct project *project, struct location *out, struct err *err)
{
	AUTO_FREE char *path = record_path(project);
	json_auto_t *record = record_read(path, PROJECT_FORMAT, err);
	AUTO_FREE char *first = record ? record_get_string(record, "common_dir") : NULL;
	AUTO(strv_free) struct strv later = { 0 };

	if (!first)
		return record ? err_set(err, "%s is damaged", path) : -1;
	out->moved = !file_exists(first);
	if (!out->moved) {
		strv_push(&out->common_dirs, first);
		return 0;
	}
	record_get_strings(record, "moved_to", &later);
	for (size_t i = later.len; i-- > 0;)
		if (file_exists(later.items[i]))
			strv_push(&out->common_dirs, later.items[i]);
	return 0;
}

bool location_matches(const struct project *project, const struct checkout *checkout,
		      const struct strv *bases)
{
	AUTO(location_free) struct location location = { 0 };
	AUTO(strv_free) struct strv present = { 0 };
	AUTO(git_free) struct git git = { 0 };
	struct err ignored;

	if (project_is_named_after(project, checkout))
		return true;
	if (location_read(project, &location, &ignored) < 0 || !location.moved)
		return false;
	if (strv_contains(&location.common_dirs, checkout->common_dir))
		return true;
	git_for_checkout(checkout, &git);
	return reachable_find_present(&git, bases, &present, &ignored) == 0 && present.len > 0;
}

static int add_place(const struct project *project, const char *common_dir, struct err *err)
{
	AUTO_FREE char *path = record_path(project);
	AUTO_FD int lock = project_lock(project, err);
	json_auto_t *record = lock < 0 ? NULL : record_read(path, PROJECT_FORMAT, err);
	AUTO(strv_free) struct strv later = { 0 };

	if (!record)
		return -1;
	record_get_strings(record, "moved_to", &later);
	strv_push(&later, common_dir);
	json_object_set_new(record, "moved_to", record_strings(&later));
	return record_write(path, PROJECT_FORMAT, record, err);
}

int location_note(const struct project *project, const struct checkout *checkout, struct err *err)
{
	AUTO(location_free) struct location location = { 0 };

	if (project_is_named_after(project, checkout))
		return 0;
	if (location_read(project, &location, err) < 0)
		return -1;
	if (!location.moved || strv_contains(&location.common_dirs, checkout->common_dir))
		return 0;
	return add_place(project, checkout->common_dir, err);
}

void location_free(struct location *location)
{
	strv_free(&location->common_dirs);
}
