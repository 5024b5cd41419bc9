#include "tests/unit/vmrun/review/triggers/rig.h"

#include "common/base/str.h"
#include "common/os/spawn.h"

int rig_enter(void **state)
{
	int result = scratch_enter(state);

	test_git_init("checkout");
	return result;
}

static void add_file(struct buf *stream, const char *file)
{
	int kind = strchr("*@%-", *file) ? *file++ : ' ';
	int path_len = (int)strcspn(file, "=");
	const char *content = file[path_len] ? file + path_len + 1 : file;

	if (kind == '-') {
		buf_printf(stream, "D %s\n", file);
		return;
	}
	if (kind == '%') {
		buf_printf(stream, "M 160000 %040zu %.*s\n", strlen(content), path_len, file);
		return;
	}
	buf_printf(stream, "M %s inline %.*s\ndata %zu\n",
		   kind == '*'   ? "100755"
		   : kind == '@' ? "120000"
				 : "100644",
		   path_len, file, strlen(content));
	for (; *content; content++)
		buf_append(stream, *content == '\1' ? "" : content, 1);
	buf_puts(stream, "\n");
}

void rig_commit(const char *const *base, const char *const *draft)
{
	static const char head[] = "committer A <a@example.com> 0 +0000\ndata 0\n";
	AUTO(buf_free) struct buf stream = { 0 };
	AUTO(capture_free) struct capture io = { 0 };
	struct spawn import = {
		.argv = ARGV("git", "-C", "checkout", "fast-import", "--quiet", "--force"),
	};

	buf_printf(&stream, "commit refs/heads/base\nmark :1\n%s", head);
	for (; *base; base++)
		add_file(&stream, *base);
	buf_printf(&stream, "commit refs/heads/draft\n%sfrom :1\n", head);
	for (; *draft; draft++)
		add_file(&stream, *draft);
	io.input = stream.data;
	io.input_len = stream.len;
	assert_ok(spawn_check(&import, &io, &test_err));
}

static void find_tree(git_repository *repo, const char *name, git_oid *out)
{
	AUTO_FREE char *spec = xasprintf("%s^{tree}", name);
	git_object *tree;

	assert_int_equal(git_revparse_single(&tree, repo, spec), 0);
	*out = *git_object_id(tree);
	git_object_free(tree);
}

const char *rig_scan(const char *base, const char *tip, bool with_checkout)
{
	static struct buf text;
	AUTO(git_repository_free_ptr) git_repository *repo = NULL;
	AUTO(change_list_free) struct change_list changes = { 0 };
	AUTO(finding_list_free) struct finding_list findings = { 0 };
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(triggers_free_ptr) struct triggers *triggers = NULL;
	struct places places = { .config = (char *)"config" };
	struct draft draft = { 0 };

	assert_ok(libgit_open("checkout/.git", &repo, &test_err));
	draft.clone = repo;
	find_tree(repo, base, &draft.base_tree);
	find_tree(repo, tip, &draft.tip_tree);
	assert_ok(changes_between(repo, &draft.base_tree, &draft.tip_tree, &changes, &test_err));
	checkout.top = realpath("checkout", NULL);
	checkout.git_dir = realpath("checkout/.git", NULL);
	checkout.common_dir = realpath("checkout/.git", NULL);
	triggers = triggers_open(&places, with_checkout ? &checkout : NULL, &test_err);
	if (!triggers || triggers_find(triggers, triggers_find_overwritten, &draft, &changes,
				       &findings, &test_err) < 0)
		return NULL;
	buf_truncate(&text, 0);
	for (size_t i = 0; i < findings.len; i++) {
		const struct finding *finding = &findings.items[i];

		buf_printf(&text, "%s: %s", finding->path, finding->trigger);
		if (finding->reason)
			buf_printf(&text, " (%s)", finding->reason);
		buf_puts(&text, "\n");
	}
	return buf_str(&text);
}

void rig_check(const struct example *examples, size_t len)
{
	size_t wrong = 0;

	for (size_t i = 0; i < len; i++) {
		const char *found;

		rig_commit(examples[i].base, examples[i].draft);
		found = rig_scan("base", "draft", true) ?: test_err.text;
		if (str_eq(found, examples[i].found))
			continue;
		print_error("example %zu: expected\n%sbut found\n%s", i, examples[i].found, found);
		wrong++;
	}
	assert_int_equal(wrong, 0);
}
