/* The names of images, and the recipes that vmrun ships. */
#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/program.h"
#include "common/yaml/hints.h"
#include "images/recipe/recipe.h"
#include "images/store/registry_ref.h"

#define SHIPPED_DIR "recipes"
#define SHIPPED_SUFFIX ".yaml"
#define FIRST_BYTES "abcdefghijklmnopqrstuvwxyz0123456789"
#define NAME_BYTES FIRST_BYTES "._-"

bool recipe_is_path(const char *text)
{
	return !registry_ref_is(text) &&
	       (strchr(text, '/') || str_ends_with(text, ".yaml") || str_ends_with(text, ".yml"));
}

int recipe_check_name(const char *name, struct err *err)
{
	size_t len = strspn(name, NAME_BYTES);

	if (strspn(name, FIRST_BYTES) > 0 && !name[len] && len <= RECIPE_NAME_MAX &&
	    !recipe_is_path(name))
		return 0;
	err_set(err, "'%s' cannot be an image's name", hint_excerpt(name).text);
	return err_hint(err,
			"Use up to %d of a-z, 0-9, '.', '_' and '-', with a letter or digit first "
			"and no .yaml last.",
			RECIPE_NAME_MAX);
}

/* The extension of dev.yaml.orig starts at the first dot, or the name would pass for a path. */
static bool is_extension(const char *dot)
{
	return !strchr(dot + 1, '.') || strncasecmp(dot, ".yaml", 5) == 0 ||
	       strncasecmp(dot, ".yml", 4) == 0;
}

char *recipe_name_from_path(const char *path)
{
	const char *start = basename(path);
	struct buf name = { 0 };

	for (const char *file = start; *file && name.len < RECIPE_NAME_MAX; file++) {
		char byte = (char)tolower((unsigned char)*file);

		if (byte == '.' && file > start && is_extension(file))
			break;
		if (strchr(name.len ? NAME_BYTES : FIRST_BYTES, byte))
			buf_append(&name, &byte, 1);
		else if (name.len && !str_ends_with(name.data, "-"))
			buf_puts(&name, "-");
	}
	if (name.len == 0)
		buf_puts(&name, "image");
	return buf_take(&name);
}

char *recipe_find_shipped(const char *name)
{
	AUTO_FREE char *file = xasprintf(SHIPPED_DIR "/%s" SHIPPED_SUFFIX, name);
	struct err ignored;

	return recipe_check_name(name, &ignored) < 0 ? NULL : program_libexec(file, &ignored);
}

void recipe_list_shipped(struct strv *names)
{
	AUTO(strv_free) struct strv files = { 0 };
	struct err ignored;
	AUTO_FREE char *dir = program_libexec(SHIPPED_DIR, &ignored);

	if (!dir || dir_list(dir, &files, &ignored) < 0)
		return;
	for (size_t i = 0; i < files.len; i++)
		if (str_ends_with(files.items[i], SHIPPED_SUFFIX))
			strv_push_owned(names, recipe_name_from_path(files.items[i]));
}
