#include "vmrun/review/picker/message_style.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "vmrun/review/draft/git_query.h"
#include "vmrun/state/checkout/git.h"

/* Returns the value, which is empty if it is not set, or NULL. */
static char *read_setting(const struct git *git, const char *type, const char *key, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };

	if (git_run(git, ARGV("config", type, "--default=", "--get", key), &io, err) < 0)
		return NULL;
	buf_chomp(&io.out);
	return xstrdup(buf_str(&io.out));
}

/*
 * If the draft changes the file at path, appends the base's version, if any, and returns 1.
 * Otherwise returns 0, or -1.
 */
static int read_if_changed(const struct git *git, const struct checkout *checkout,
			   const struct draft *draft, const char *path, struct buf *out,
			   struct err *err)
{
	AUTO(capture_free) struct capture io = { .out_max = MESSAGE_TEMPLATE_MAX };
	AUTO(strv_free) struct strv changed = { 0 };
	AUTO(strv_free) struct strv args = { 0 };
	AUTO_FREE char *name = NULL;
	const char *inner;

	if (!path || !path_is_within(path, checkout->top) || str_eq(path, checkout->top))
		return 0;
	inner = path + strlen(checkout->top) + 1;
	if (str_after(inner, "../"))
		return 0;
	if (draft->base[0])
		strv_extend(&args, ARGV("diff-tree", "-r", "--name-only", draft->base));
	else
		strv_extend(&args, ARGV("ls-tree", "-r", "--name-only"));
	strv_extend(&args, ARGV(draft->tip, "--"));
	strv_push_owned(&args, xasprintf(":(literal)%s", inner));
	if (git_query(draft, strv_array(&args), NULL, &changed, err) < 0)
		return -1;
	if (changed.len == 0)
		return 0;
	name = xasprintf("%s:%s", draft->base, inner);
	if (draft->base[0] && git_try(git, ARGV("cat-file", "blob", name), &io, err) == 0)
		buf_puts(out, buf_str(&io.out));
	return 1;
}

static int read_template(const struct git *git, const struct checkout *checkout,
			 const struct draft *draft, const char *setting, struct buf *out,
			 struct err *err)
{
	AUTO_FREE char *path =
		setting[0] == '/' ? xstrdup(setting) : xasprintf("%s/%s", checkout->top, setting);
	AUTO_FREE char *real = realpath(path, NULL);
	int found = read_if_changed(git, checkout, draft, path, out, err);

	if (found == 0 && real && !str_eq(real, path))
		found = read_if_changed(git, checkout, draft, real, out, err);
	if (found < 0 || (found == 0 && file_read(path, MESSAGE_TEMPLATE_MAX, out, err) < 0)) {
		err_prepend(err, "cannot read commit.template");
		return err_hint(err, "Mend or unset it with 'git config'.");
	}
	return 0;
}

int message_style_read(const struct checkout *checkout, const struct draft *draft,
		       struct message_style *out, struct err *err)
{
	AUTO(git_free) struct git git = { 0 };
	AUTO_FREE char *template = NULL;

	git_for_checkout(checkout, &git);
	out->comment = read_setting(&git, "--no-type", "core.commentChar", err);
	template = out->comment ? read_setting(&git, "--type=path", "commit.template", err) : NULL;
	if (!template)
		return -1;
	if (!out->comment[0] || strcasecmp(out->comment, "auto") == 0)
		str_replace(&out->comment, "#");
	return template[0] ? read_template(&git, checkout, draft, template, &out->template, err)
			   : 0;
}

void message_style_free(struct message_style *style)
{
	free(style->comment);
	buf_free(&style->template);
}
