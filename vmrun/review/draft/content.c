/* One side of a change, as bytes. Whether it is text is decided by those bytes alone. */
#include "vmrun/review/draft/changes.h"

/* Compressed data has one control byte in ten, and machine code far more. */
#define BINARY_ONE_CONTROL_IN 32

/* Git takes any NUL for a sign of a binary, but shells and interpreters read past one. */
static bool is_binary(struct cursor bytes)
{
	size_t controls = 0;

	if (bytes.left < 2 || !memchr(bytes.at, '\0', bytes.left) || memcmp(bytes.at, "#!", 2) == 0)
		return false;
	for (size_t i = 0; i < bytes.left; i++) {
		unsigned char c = bytes.at[i];

		controls += c < '\t' || (c > '\r' && c < ' ');
	}
	return controls > 1 && controls > bytes.left / BINARY_ONE_CONTROL_IN;
}

int content_measure(git_repository *repo, const struct side *side, struct content *out,
		    struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *odb = NULL;
	git_object_t type;
	size_t size;
	int result;

	*out = (struct content){ .kind = CONTENT_NONE };
	if (!side->path || side->mode == GIT_FILEMODE_COMMIT)
		return 0;
	if (git_repository_odb(&odb, repo) < 0)
		return err_git(err, "cannot open the draft's objects");
	result = git_odb_read_header(&size, &type, odb, &side->id);
	if (result == GIT_ENOTFOUND) {
		out->kind = CONTENT_MISSING;
		return 0;
	}
	if (result < 0)
		return err_git(err, "cannot read %s", side->path);
	*out = (struct content){ .kind = CONTENT_TOO_LARGE, .size = size };
	return 0;
}

int content_load(git_repository *repo, const struct side *side, struct content *out,
		 struct err *err)
{
	if (content_measure(repo, side, out, err) < 0)
		return -1;
	if (out->kind != CONTENT_TOO_LARGE || out->size > CONTENT_BYTES_MAX)
		return 0;
	if (git_blob_lookup(&out->blob, repo, &side->id) < 0)
		return err_git(err, "cannot read %s", side->path);
	out->bytes = cursor_over(git_blob_rawcontent(out->blob), git_blob_rawsize(out->blob));
	out->kind = side->mode != GIT_FILEMODE_LINK && is_binary(out->bytes) ? CONTENT_BINARY
									     : CONTENT_TEXT;
	return 0;
}

void content_free(struct content *content)
{
	git_blob_free(content->blob);
	*content = (struct content){ 0 };
}
