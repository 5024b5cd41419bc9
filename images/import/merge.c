#include "images/import/merge.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/strv.h"

#define BLOCK_BYTES 4096
#define MEMBERS_STEP 65536

/* An entry of some layer. */
struct member {
	struct strv paths; /* that it has in the end: none, one, or more if it has hard links */
	uint64_t bytes;
};

struct pass {
	int (*take)(struct pass *pass, struct archive *tar, struct archive_entry *entry,
		    struct err *err);
	size_t serial; /* of the entry at hand */
	struct merge *planned;
	uint64_t bytes_read;
	const struct merge *copied;
	struct archive *writer;
};

static int read_layer(struct span layer, struct pass *pass, struct err *err)
{
	AUTO(archive_free_ptr) struct archive *tar = tar_open(layer, err);
	struct archive_entry *entry;
	int found = -1;

	if (pass->planned)
		tree_start_layer(pass->planned->tree);
	while (tar && (found = tar_next(tar, &entry, err)) > 0) {
		pass->serial++;
		if (pass->take(pass, tar, entry, err) < 0)
			return err_wrap(err, "%.200s", archive_entry_pathname(entry));
	}
	return found;
}

static int read_layers(const struct layers *layers, struct pass *pass, struct err *err)
{
	for (size_t i = 0; i < layers->len; i++)
		if (read_layer(layers->items[i], pass, err) < 0)
			return layers->has_whiteouts ? err_wrap(err, "layer %zu", i + 1) : -1;
	return 0;
}

static void add_member(struct merge *merge, uint64_t bytes)
{
	if (merge->member_count % MEMBERS_STEP == 0)
		merge->members = xreallocarray(merge->members, merge->member_count + MEMBERS_STEP,
					       sizeof(*merge->members));
	merge->members[merge->member_count++] = (struct member){ .bytes = bytes };
}

static int plan_entry(struct pass *pass, struct archive *tar, struct archive_entry *entry,
		      struct err *err)
{
	struct merge *merge = pass->planned;
	mode_t type = archive_entry_filetype(entry);
	const struct tree_entry file = {
		.path = archive_entry_pathname(entry),
		.serial = pass->serial,
		.is_folder = type == AE_IFDIR,
		.symlink = type == AE_IFLNK ? archive_entry_symlink(entry) ?: "" : NULL,
		.hardlink = archive_entry_hardlink(entry),
	};
	int whiteout = 0;

	(void)tar;
	pass->bytes_read += archive_entry_size(entry);
	if (pass->bytes_read > IMPORT_BYTES_MAX)
		return err_set(err, "the files come to more than %s",
			       units_size(IMPORT_BYTES_MAX).text);
	if (pass->serial > IMPORT_ENTRIES_MAX)
		return err_set(err, "there are more than %d files", IMPORT_ENTRIES_MAX);
	add_member(merge, archive_entry_size(entry));
	if (merge->layers->has_whiteouts)
		whiteout = tree_white_out(merge->tree, file.path, err);
	return whiteout ? whiteout : tree_add(merge->tree, &file, err);
}

static void keep_path(const char *path, size_t serial, void *context)
{
	struct merge *merge = context;
	struct member *member = &merge->members[serial];

	if (member->paths.len == 0 || serial == TREE_IMPLIED) {
		merge->bytes += roundup(MAX(member->bytes, 1), BLOCK_BYTES);
		merge->files++;
	}
	strv_push(&member->paths, path);
}

int merge_plan(const struct layers *layers, struct merge *out, struct err *err)
{
	struct pass pass = { .take = plan_entry, .planned = out };

	*out = (struct merge){ .layers = layers, .tree = tree_new() };
	add_member(out, 0); /* TREE_IMPLIED */
	if (read_layers(layers, &pass, err) < 0)
		return -1;
	tree_walk(out->tree, keep_path, out);
	return 0;
}

static int fail_writing(struct archive *writer, struct err *err)
{
	err_format(err, archive_errno(writer), "cannot pass the files on: %s",
		   archive_error_string(writer) ?: "unknown error");
	return -1;
}

static int write_header(struct archive *writer, struct archive_entry *entry, const char *path,
			struct err *err)
{
	archive_entry_copy_pathname(entry, path);
	return archive_write_header(writer, entry) < ARCHIVE_WARN ? fail_writing(writer, err) : 0;
}

static int copy_content(struct archive *tar, struct archive *writer, struct err *err)
{
	char data[TAR_CHUNK_BYTES];
	ssize_t len;

	while ((len = tar_read(tar, data, sizeof(data), err)) > 0)
		if (archive_write_data(writer, data, len) < 0)
			return fail_writing(writer, err);
	return len < 0 ? -1 : 0;
}

static int copy_entry(struct pass *pass, struct archive *tar, struct archive_entry *original,
		      struct err *err)
{
	AUTO(archive_entry_free_ptr) struct archive_entry *entry = NULL;
	const struct strv *paths;

	if (pass->serial >= pass->copied->member_count)
		return err_set(err, "the archive changed while it was read");
	paths = &pass->copied->members[pass->serial].paths;
	if (paths->len == 0)
		return 0;
	entry = archive_entry_clone(original);
	if (!entry)
		return err_set(err, "out of memory");
	/* tar would look the names up among the appliance's users. */
	archive_entry_copy_uname(entry, NULL);
	archive_entry_copy_gname(entry, NULL);
	/* libarchive invents inode numbers, then refuses an entry that has its output's. */
	archive_entry_set_ino(entry, 0);
	if (write_header(pass->writer, entry, paths->items[0], err) < 0 ||
	    copy_content(tar, pass->writer, err) < 0)
		return -1;
	archive_entry_copy_hardlink(entry, paths->items[0]);
	archive_entry_set_size(entry, 0);
	for (size_t i = 1; i < paths->len; i++)
		if (write_header(pass->writer, entry, paths->items[i], err) < 0)
			return -1;
	return 0;
}

static int write_implied(struct archive *writer, const struct strv *paths, struct err *err)
{
	AUTO(archive_entry_free_ptr) struct archive_entry *entry = archive_entry_new();

	if (!entry)
		return err_set(err, "out of memory");
	archive_entry_set_mode(entry, S_IFDIR | 0755);
	for (size_t i = 0; i < paths->len; i++)
		if (write_header(writer, entry, paths->items[i], err) < 0)
			return -1;
	return 0;
}

int merge_write(const struct merge *merge, int out, struct err *err)
{
	AUTO(archive_free_ptr) struct archive *writer = archive_write_new();
	struct pass pass = { .take = copy_entry, .copied = merge, .writer = writer };

	if (!writer)
		return err_set(err, "out of memory");
	/* Names are bytes in no particular encoding, and attributes are as GNU tar reads them. */
	if (archive_write_set_format_pax_restricted(writer) != ARCHIVE_OK ||
	    archive_write_set_options(writer, "hdrcharset=BINARY,xattrheader=SCHILY") !=
		    ARCHIVE_OK ||
	    archive_write_open_fd(writer, out) != ARCHIVE_OK)
		return fail_writing(writer, err);
	if (write_implied(writer, &merge->members[TREE_IMPLIED].paths, err) < 0 ||
	    read_layers(merge->layers, &pass, err) < 0)
		return -1;
	return archive_write_close(writer) == ARCHIVE_OK ? 0 : fail_writing(writer, err);
}

void merge_free(struct merge *merge)
{
	for (size_t i = 0; i < merge->member_count; i++)
		strv_free(&merge->members[i].paths);
	free(merge->members);
	tree_free(merge->tree);
	*merge = (struct merge){ 0 };
}
