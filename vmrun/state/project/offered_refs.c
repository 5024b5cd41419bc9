#include "vmrun/state/project/offered_refs.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "vmrun/state/project/task_base.h"

#define OFFERED_FILE_MAX (64 << 20)

static char *path_of(const struct project *project, const char *task)
{
	AUTO_FREE char *dir = task_base_dir(project, task);

	return xasprintf("%s/" TASK_BASE_OFFERED, dir);
}

int offered_refs_read(const struct project *project, const char *task, const char *prefix,
		      struct ref_list *out, struct err *err)
{
	AUTO_FREE char *path = path_of(project, task);
	AUTO(strv_free) struct strv lines = { 0 };

	if (file_read_lines(path, OFFERED_FILE_MAX, &lines, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	for (size_t i = 0; i < lines.len; i++) {
		char *name = lines.items[i];
		const char *id = strsep(&name, " ");

		if (!name || strlen(id) != OID_HEX_LEN)
			return err_set(err, "%s is damaged", path);
		if (str_after(name, prefix))
			ref_list_push(out, name, id);
	}
	return 0;
}

static void print(const struct ref_list *refs, struct buf *out)
{
	for (size_t i = 0; i < refs->len; i++)
		buf_printf(out, "%s %s\n", refs->items[i].oid, refs->items[i].name);
}

int offered_refs_write(const struct project *project, const char *task,
		       const struct offered_refs *offered, struct err *err)
{
	const struct strv *tips = &offered->tips;
	AUTO_FREE char *path = path_of(project, task);
	AUTO(ref_list_free) struct ref_list earlier = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	AUTO_FD int lock = -1;

	if (offered->refs.len == 0 && tips->len == 0 && !file_exists(path))
		return 0;
	lock = project_lock(project, err);
	if (lock < 0 || offered_refs_read(project, task, OFFERED_TIPS_FOLDER, &earlier, err) < 0)
		return -1;
	print(&offered->refs, &text);
	print(&earlier, &text);
	for (size_t i = 0; i < tips->len; i++) {
		AUTO_FREE char *name = xasprintf(OFFERED_TIPS_FOLDER "%s", tips->items[i]);

		/* Two sends at once may both have copied it. */
		if (!ref_list_find(&earlier, name))
			buf_printf(&text, "%s %s\n", tips->items[i], name);
	}
	return file_replace(path, buf_str(&text), text.len, err);
}

void offered_refs_free(struct offered_refs *offered)
{
	ref_list_free(&offered->refs);
	strv_free(&offered->tips);
}
