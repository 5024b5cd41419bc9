#include "vmrun/task/environment/nix_closure.h"

#include <fcntl.h>
#include <fts.h>
#include <nettle/base16.h>
#include <nettle/base64.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strset.h"
#include "common/digest/digest.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/text/units.h"
#include "common/wire/guest.h"

#define PATHS_PER_CALL 4000
#define QUERY_TIMEOUT_MS (5 * 60 * 1000)

/* In the dump, each field is a line. A count comes before the references. */
struct store_path {
	const char *path;
	const char *hash;
	const char *size;
	const char *deriver; /* empty unless it was built */
	struct strv references;
};

struct closure {
	struct store_path *items;
	size_t len;
};

static void closure_free(struct closure *closure)
{
	for (size_t i = 0; i < closure->len; i++)
		strv_free(&closure->items[i].references);
	free(closure->items);
}

static int ask(const char *const *command, char *const *paths, size_t count, struct buf *out,
	       struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = QUERY_TIMEOUT_MS };
	AUTO(strv_free) struct strv argv = { 0 };

	strv_extend(&argv, command);
	for (size_t i = 0; i < count; i++)
		strv_push(&argv, paths[i]);
	if (spawn_check(&(struct spawn){ .argv = strv_array(&argv), .dir = "/" }, &io, err) < 0)
		return -1;
	buf_append(out, buf_str(&io.out), io.out.len);
	return 0;
}

int nix_closure_dump(const char *program, const struct strv *roots, struct buf *dump,
		     struct err *err)
{
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO(buf_free) struct buf list = { 0 };

	if (ask(ARGV(program, "--query", "--requisites"), roots->items, roots->len, &list, err) < 0)
		return -1;
	strv_split(&paths, buf_str(&list), list.len, '\n');
	if (paths.len > NIX_CLOSURE_PATHS_MAX)
		return err_set(err, "the project's roots need %zu paths, and the limit is %d",
			       paths.len, NIX_CLOSURE_PATHS_MAX);
	for (size_t at = 0; at < paths.len; at += PATHS_PER_CALL)
		if (ask(ARGV(program, "--dump-db"), paths.items + at,
			MIN(paths.len - at, (size_t)PATHS_PER_CALL), dump, err) < 0)
			return -1;
	return 0;
}

static const char *next_line(char **rest)
{
	return strsep(rest, "\n") ?: "";
}

static bool parse_record(char **rest, struct store_path *out)
{
	uint64_t count;

	out->path = next_line(rest);
	out->hash = next_line(rest);
	out->size = next_line(rest);
	out->deriver = next_line(rest);
	if (!str_after(out->path, NIX_STORE_DIR "/") || !units_parse_u64(next_line(rest), &count))
		return false;
	while (out->references.len < count && *rest)
		strv_push(&out->references, next_line(rest));
	return *rest;
}

static int parse(char *dump, struct closure *closure, struct err *err)
{
	while (dump && *dump) {
		closure->items =
			xreallocarray(closure->items, closure->len + 1, sizeof(*closure->items));
		closure->items[closure->len] = (struct store_path){ 0 };
		if (!parse_record(&dump, &closure->items[closure->len++]))
			return err_set(err, "cannot read the output of 'nix-store --dump-db'");
	}
	return 0;
}

static bool is_source_tree(const char *root, const char *path)
{
	for (const char *const *name = ARGV("flake.nix", "shell.nix", ".envrc", ".git"); *name;
	     name++) {
		AUTO_FREE char *file = xasprintf("%s%s/%s", root, path, *name);

		if (faccessat(AT_FDCWD, file, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
			return true;
	}
	return false;
}

/* Nix names a copy after the original, or "source" if it is filtered. */
static void list_names_of_copies(const char *top, struct strset *names)
{
	AUTO_FREE char *start = xstrdup(top);
	FTS *walk =
		fts_open((char *[]){ start, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	strset_add(names, "source");
	if (!walk)
		return;
	for (FTSENT *entry; (entry = fts_read(walk));) {
		strset_add(names, entry->fts_name);
		if (str_eq(entry->fts_name, ".git"))
			fts_set(walk, entry, FTS_SKIP);
	}
	fts_close(walk);
}

static bool is_named_like_a_copy(const struct store_path *item, const struct strset *names)
{
	const char *end_of_hash = strchr(item->path, '-');

	return !*item->deriver && end_of_hash && strset_has(names, end_of_hash + 1);
}

/* The dump has the hash in hexadecimal, and a lock file in base 64. */
static bool is_locked(const char *locked, const char *hex)
{
	char encoded[BASE64_ENCODE_RAW_LENGTH(SHA256_DIGEST_SIZE) + 1] = "";
	uint8_t hash[SHA256_DIGEST_SIZE];
	size_t len = sizeof(hash);
	struct base16_decode_ctx decoder;

	base16_decode_init(&decoder);
	if (str_hex_len(hex) != DIGEST_HEX_LEN ||
	    !base16_decode_update(&decoder, &len, hash, DIGEST_HEX_LEN, hex))
		return false;
	base64_encode_raw(encoded, sizeof(hash), hash);
	return strstr(locked, encoded);
}

/* Returns whether it found a path that was not left out yet. */
static bool leave_out_referrers(const struct closure *closure, struct strset *left_out)
{
	size_t before = left_out->len;

	for (const struct store_path *item = closure->items; item < closure->items + closure->len;
	     item++)
		for (size_t i = 0; i < item->references.len; i++)
			if (strset_has(left_out, item->references.items[i]))
				strset_add(left_out, item->path);
	return left_out->len > before;
}

static void print_record(const struct store_path *item, struct buf *out)
{
	buf_printf(out, "%s\n%s\n%s\n\n%zu\n", item->path, item->hash, item->size,
		   item->references.len);
	for (size_t i = 0; i < item->references.len; i++)
		buf_printf(out, "%s\n", item->references.items[i]);
}

int nix_closure_filter(char *dump, const struct nix_project *project, const char *root,
		       struct buf *out, struct err *err)
{
	AUTO(closure_free) struct closure closure = { 0 };
	AUTO(strset_free) struct strset left_out = { 0 };
	AUTO(strset_free) struct strset names = { 0 };

	if (parse(dump, &closure, err) < 0)
		return -1;
	list_names_of_copies(project->top, &names);
	for (const struct store_path *item = closure.items; item < closure.items + closure.len;
	     item++)
		if ((is_source_tree(root, item->path) || is_named_like_a_copy(item, &names)) &&
		    !is_locked(project->locked, item->hash))
			strset_add(&left_out, item->path);
	while (leave_out_referrers(&closure, &left_out))
		;
	for (size_t i = 0; i < closure.len; i++)
		if (!strset_has(&left_out, closure.items[i].path))
			print_record(&closure.items[i], out);
	return 0;
}
