#include "cloud-init/guest/save/repo.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"

void repo_read_lines(const char *dir, const char *name, struct strv *lines)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);
	struct err ignored;

	file_read_lines(path, REPO_FILE_MAX, lines, &ignored);
}

char *repo_read_line(const char *dir, const char *name)
{
	AUTO(strv_free) struct strv lines = { 0 };

	repo_read_lines(dir, name, &lines);
	return xstrdup(lines.len > 0 ? lines.items[0] : "");
}

void repo_read_log(const char *dir, const char *ref, struct strv *oids)
{
	AUTO_FREE char *name = xasprintf("logs/%s", ref);
	AUTO(strv_free) struct strv lines = { 0 };

	repo_read_lines(dir, name, &lines);
	for (size_t i = lines.len; i-- > 0;) {
		const char *space = strchr(lines.items[i], ' ');
		struct oid oid = oid_parse(space ? space + 1 : "");

		if (oid.hex[0])
			strv_push(oids, oid.hex);
	}
}

bool repo_has(const char *dir, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);

	return file_exists(path);
}

static char *resolve(const char *dir, const char *path)
{
	AUTO_FREE char *joined = path[0] == '/' ? xstrdup(path) : xasprintf("%s/%s", dir, path);
	char *real = realpath(joined, NULL);

	return real ? real : take_ptr(&joined);
}

bool repo_open(const char *top, struct repo *out)
{
	AUTO_FREE char *link = repo_read_line(top, ".git");
	const char *target = str_after(link, "gitdir: ");
	AUTO_FREE char *common = NULL;
	AUTO_FREE char *head = NULL;

	out->top = xstrdup(top);
	out->git_dir = resolve(top, target ? target : ".git");
	common = repo_read_line(out->git_dir, "commondir");
	out->common_dir = resolve(out->git_dir, common);
	head = repo_read_line(out->git_dir, "HEAD");
	return (str_after(head, "ref: refs/") || str_hex_len(head) >= OID_HEX_LEN) &&
	       repo_has(out->common_dir, "objects") && repo_has(out->common_dir, "refs");
}

void repo_free(struct repo *repo)
{
	free(repo->top);
	free(repo->git_dir);
	free(repo->common_dir);
	strv_free(&repo->settings);
	*repo = (struct repo){ 0 };
}
