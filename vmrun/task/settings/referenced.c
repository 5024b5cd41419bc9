#include "vmrun/task/settings/referenced.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/net/rule.h"
#include "common/os/file.h"
#include "common/wire/userdata.h"
#include "images/recipe/files.h"
#include "images/store/image.h"

static struct referenced_file *cover(struct referenced_files *covered, enum referenced_role role,
				     const char *path, const struct buf *bytes)
{
	struct referenced_file file = { .role = role, .path = xstrdup(path) };

	digest_hex(bytes->data, bytes->len, file.sha256, DIGEST_HEX_LEN);
	covered->items = xreallocarray(covered->items, covered->len + 1, sizeof(file));
	covered->items[covered->len] = file;
	return &covered->items[covered->len++];
}

/* A single digest of all copied files, so that removing a file or adding a link changes it too. */
static void cover_inputs(struct referenced_files *covered, const char *path,
			 const struct recipe *recipe)
{
	AUTO(buf_free) struct buf listing = { 0 };

	for (size_t i = 0; i < recipe->file_count; i++) {
		for (size_t j = 0; j < recipe->files[i].member_count; j++) {
			const struct recipe_member *member = &recipe->files[i].members[j];
			char sha256[DIGEST_HEX_LEN + 1];

			digest_hex(member->content.data, member->content.len, sha256,
				   DIGEST_HEX_LEN);
			buf_printf(&listing, "%zu %o %s ", i, member->mode, sha256);
			buf_append(&listing, member->path, strlen(member->path) + 1);
		}
	}
	strv_extend(&cover(covered, REFERENCED_INPUTS, path, &listing)->inputs,
		    strv_array(&recipe->inputs));
}

static int read_file(const char *path, size_t max_len, struct buf *out,
		     struct referenced_files *covered, struct err *err)
{
	struct stat st;

	/* A link in a checkout could lead to a terminal or a FIFO, where we would wait for ever. */
	if (covered && stat(path, &st) == 0 && !S_ISREG(st.st_mode))
		return err_set(err, "%s is not a regular file", path);
	return file_read(path, max_len, out, err);
}

static int check_rules(const struct node *node, const struct recipe *recipe, struct err *err)
{
	for (size_t i = 0; i < recipe->allow.len; i++) {
		AUTO_FREE char *rule = rule_normalise(recipe->allow.items[i], err);

		if (!rule)
			return node_blame(node_get(node, "allow"), err);
	}
	return 0;
}

int referenced_parse_recipe(const struct node *node, const char *name, const char *dir,
			    struct recipe *out, struct err *err)
{
	return recipe_parse(node, name, dir, out, err) < 0 ? -1 : check_rules(node, out, err);
}

static int read_recipe(const char *path, struct recipe *out, struct referenced_files *covered,
		       struct err *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	AUTO(doc_free) struct doc doc = { 0 };

	if (read_file(path, DOC_BYTES_MAX, &bytes, covered, err) < 0 ||
	    doc_parse(path, buf_str(&bytes), bytes.len, &doc, err) < 0 ||
	    recipe_parse_file(path, &doc, out, err) < 0 || check_rules(doc.root, out, err) < 0)
		return -1;
	if (!covered)
		return 0;
	cover(covered, REFERENCED_RECIPE, path, &bytes)->parsed = doc;
	doc = (struct doc){ 0 };
	if (out->file_count > 0)
		cover_inputs(covered, path, out);
	return 0;
}

/* Adds path to chain, the recipes that `from` has led through. Fails on a cycle or a long chain. */
static int extend_chain(struct strv *chain, const char *path, struct err *err)
{
	AUTO_FREE char *way = NULL;
	char *real = realpath(path, NULL) ?: xstrdup(path);
	bool is_cycle = strv_contains(chain, real);

	strv_push_owned(chain, real);
	if (!is_cycle && chain->len <= RECIPE_CHAIN_MAX)
		return 0;
	way = strv_join(chain, " -> ");
	if (is_cycle)
		err_set(err, "'from' goes round in a circle: %s", way);
	else
		err_set(err, "'from' leads through more than %d recipes: %s", RECIPE_CHAIN_MAX,
			way);
	return err_hint(err, "Start one of them from an image, such as '" IMAGE_DEFAULT "'.");
}

int referenced_read_image(const char *spec, struct recipe_chain *out,
			  struct referenced_files *covered, struct err *err)
{
	AUTO(strv_free) struct strv chain = { 0 };

	while (recipe_is_path(spec)) {
		struct recipe *recipe;

		if (extend_chain(&chain, spec, err) < 0)
			return -1;
		out->recipes = xreallocarray(out->recipes, out->len + 1, sizeof(*recipe));
		recipe = &out->recipes[out->len++];
		*recipe = (struct recipe){ 0 };
		if (read_recipe(spec, recipe, covered, err) < 0)
			return -1;
		spec = recipe->from ?: IMAGE_DEFAULT;
	}
	out->base = xstrdup(spec);
	return 0;
}

int referenced_read_user_data(const char *path, struct userdata *out,
			      struct referenced_files *covered, struct err *err)
{
	AUTO(buf_free) struct buf bytes = { 0 };
	struct referenced_file *file;

	if (read_file(path, USERDATA_BYTES_MAX, &bytes, covered, err) < 0 ||
	    userdata_parse(path, buf_str(&bytes), bytes.len, out, err) < 0)
		return -1;
	if (!covered)
		return 0;
	file = cover(covered, REFERENCED_USER_DATA, path, &bytes);
	file->parsed = out->config;
	out->config = (struct doc){ 0 };
	if (!file->parsed.root && strlen(buf_str(&bytes)) == bytes.len)
		file->unparsed = buf_take(&bytes);
	return 0;
}

void referenced_files_free(struct referenced_files *files)
{
	for (size_t i = 0; i < files->len; i++) {
		free(files->items[i].path);
		strv_free(&files->items[i].inputs);
		doc_free(&files->items[i].parsed);
		free(files->items[i].unparsed);
	}
	free(files->items);
	*files = (struct referenced_files){ 0 };
}
