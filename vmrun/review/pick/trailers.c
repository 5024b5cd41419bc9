#include "vmrun/review/pick/trailers.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "vmrun/state/checkout/git.h"

#define COMMANDS_TIMEOUT_MS 60000

/* Not left to interpret-trailers, which would also apply trailer.*, as `git commit -s` does not. */
static int sign_off(const struct checkout *checkout, struct buf *message, struct err *err)
{
	AUTO(capture_free) struct capture committer = { 0 };
	AUTO(strv_free) struct strv present = { 0 };
	AUTO(git_free) struct git git = { 0 };
	AUTO_FREE char *line = NULL;
	const char *ident, *end;

	git_for_checkout(checkout, &git);
	if (git_run(&git, ARGV("var", "GIT_COMMITTER_IDENT"), &committer, err) < 0 ||
	    git_run_lines(&git, ARGV("interpret-trailers", "--parse", "--no-divider"), message,
			  &present, err) < 0)
		return -1;
	ident = buf_str(&committer.out);
	end = strrchr(ident, '>');
	if (!end)
		return err_set(err, "git did not say who you are");
	line = xasprintf("\nSigned-off-by: %.*s\n", (int)(end + 1 - ident), ident);
	if (present.len == 0)
		buf_puts(message, line);
	else if (!str_ends_with(message->data, line))
		buf_puts(message, line + 1);
	return 0;
}

static int interpret(const struct strv *lines, const struct checkout *checkout, const char *dir,
		     struct buf *message, struct err *err)
{
	AUTO(capture_free)
	struct capture io = { .input = message->data,
			      .input_len = message->len,
			      .timeout_ms = COMMANDS_TIMEOUT_MS };
	AUTO(strv_free) struct strv args = { 0 };
	AUTO(git_free) struct git git = { 0 };

	git_around(dir, &git);
	strv_extend(&git.argv, ARGV("--git-dir", checkout->git_dir, "--work-tree", dir));
	strv_extend(&args, ARGV("interpret-trailers", "--no-divider"));
	for (size_t i = 0; i < lines->len; i++)
		strv_extend(&args, ARGV("--trailer", lines->items[i]));
	if (git_run(&git, strv_array(&args), &io, err) < 0)
		return -1;
	/* Git only complains of a command that fails, and then writes its trailer with no value. */
	if (io.errors.len > 0) {
		err_set(err, "%s", io.errors.data);
		return err_hint(err, "A trailer's command runs outside your working tree, so it "
				     "cannot be a relative path.");
	}
	buf_truncate(message, 0);
	buf_puts(message, buf_str(&io.out));
	return 0;
}

static int add_lines(const struct strv *lines, const struct checkout *checkout,
		     const char *private_dir, struct buf *message, struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/trailers-XXXXXX", private_dir);
	struct err ignored;
	int result;

	if (!mkdtemp(dir))
		return err_sys(err, "cannot make a folder in %s", private_dir);
	result = interpret(lines, checkout, dir, message, err);
	dir_remove(dir, &ignored);
	return result;
}

char *trailers_add(const struct trailers *trailers, const struct checkout *checkout,
		   const char *private_dir, const char *message, struct err *err)
{
	AUTO(buf_free) struct buf text = { 0 };

	buf_printf(&text, "%s%s", message, str_ends_with(message, "\n") ? "" : "\n");
	if ((trailers->signoff && sign_off(checkout, &text, err) < 0) ||
	    (trailers->lines.len > 0 &&
	     add_lines(&trailers->lines, checkout, private_dir, &text, err) < 0)) {
		err_prepend(err, "cannot add the trailers");
		return NULL;
	}
	return buf_take(&text);
}
