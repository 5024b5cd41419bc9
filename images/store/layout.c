#include "images/store/layout.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"

#define ID_HASH_LEN 12
#define PROJECT_ID_START "project-"

char *layout_path(const char *data_dir, const char *entry)
{
	return xasprintf("%s/" LAYOUT_IMAGES "/%s", data_dir, entry);
}

char *layout_own_suffix(void)
{
	const char *node = getenv("SLURMD_NODENAME");

	return node && !strpbrk(node, "/@") ? xasprintf("@%s", node) : xstrdup("");
}

bool layout_is_id(const char *text)
{
	return text[0] != '\0' && text[0] != '.' && !strchr(text, '/');
}

bool layout_is_layer_id(const char *text)
{
	int end = 0;

	sscanf(text, "layer-%*[0-9a-f]-%*[0-9a-f]%n", &end);
	return end > 0 && text[end] == '\0';
}

int layout_list_in(const char *data_dir, const char *folder, struct strv *ids, struct err *err)
{
	AUTO_FREE char *dir = layout_path(data_dir, folder);
	AUTO(strv_free) struct strv entries = { 0 };

	if (dir_list(dir, &entries, err) < 0)
		return -1;
	for (size_t i = 0; i < entries.len; i++)
		if (layout_is_id(entries.items[i]))
			strv_push(ids, entries.items[i]);
	return 0;
}

int layout_list(const char *data_dir, struct strv *ids, struct err *err)
{
	return layout_list_in(data_dir, "", ids, err);
}

char *layout_id_prefix(const struct base_recipe *recipe)
{
	return xasprintf("%s-%.*s-", recipe->name, ID_HASH_LEN, recipe->hash);
}

char *layout_project_prefix(const char *project_dir, const char *image_id, const struct buf *key)
{
	AUTO_FREE char *user = xasprintf("%s/%s", project_dir, image_id);
	char user_hash[ID_HASH_LEN + 1];
	char key_hash[ID_HASH_LEN + 1];

	digest_hex(user, strlen(user), user_hash, ID_HASH_LEN);
	digest_hex(key->data, key->len, key_hash, ID_HASH_LEN);
	return xasprintf(PROJECT_ID_START "%s-%s-", user_hash, key_hash);
}

bool layout_are_siblings(const char *id, const char *other_id)
{
	return str_after(id, PROJECT_ID_START) &&
	       strncmp(id, other_id, strlen(PROJECT_ID_START) + ID_HASH_LEN) == 0;
}

static int make_read_only(const char *dir, const char *name, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, name);

	if (chmod(path, 0444) < 0)
		return err_sys(err, "cannot make %s read-only", path);
	return file_sync(path, err);
}

static int finish_files(const char *dir, const struct manifest *manifest, struct err *err)
{
	for (const char *const *name = manifest_files(manifest->kind); *name; name++)
		if (make_read_only(dir, *name, err) < 0)
			return -1;
	if (manifest_write(dir, manifest, err) < 0 || make_read_only(dir, LAYOUT_MANIFEST, err) < 0)
		return -1;
	return file_sync(dir, err);
}

static int move_in(const char *data_dir, const char *dir, const char *id, struct err *err)
{
	AUTO_FREE char *target = layout_path(data_dir, id);

	if (rename(dir, target) < 0)
		return err_sys(err, "cannot create %s", target);
	return file_sync_parent(target, err);
}

char *layout_publish(const char *data_dir, const char *dir, const char *prefix,
		     const struct manifest *manifest, struct err *err)
{
	AUTO_FREE char *id = xasprintf("%s%08x%08x", prefix, arc4random(), arc4random());

	if (finish_files(dir, manifest, err) < 0 || move_in(data_dir, dir, id, err) < 0)
		return NULL;
	return take_ptr(&id);
}

int layout_publish_base(const char *data_dir, const char *dir, const struct base_recipe *recipe,
			struct err *err)
{
	AUTO(manifest_free)
	struct manifest manifest = {
		.kind = IMAGE_BASE,
		.name = xstrdup(recipe->name),
		.recipe = xstrdup(recipe->hash),
	};
	AUTO_FREE char *prefix = layout_id_prefix(recipe);
	AUTO_FREE char *id = layout_publish(data_dir, dir, prefix, &manifest, err);

	return id ? 0 : -1;
}
