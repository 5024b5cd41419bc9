#include "vmrun/task/settings/describe.h"

#include "common/base/alloc.h"
#include "common/record/record.h"
#include "common/text/escape.h"
#include "images/store/registry_ref.h"
#include "vmrun/task/settings/secret_definition.h"

#define INDENT_STEP 2
#define INPUTS_SHOWN_MAX 20
#define CONTENT_INDENT 4

/* Escapes text, and frees it. */
static void add_line(struct buf *out, char *text)
{
	buf_puts(out, "  ");
	escape_append(out, text, strlen(text), ESCAPE_LINE);
	buf_puts(out, "\n");
	free(text);
}

/* Where a secret's key goes is defined apart from its use, and perhaps in the user's own file. */
static char *describe_upstream(const char *name, const struct settings *asked,
			       const struct settings *own)
{
	const struct secret *secret = secret_list_find(&asked->secrets, name);

	if (!secret || !secret->upstream)
		secret = secret_list_find(&own->secrets, name);
	if (!secret || !secret->upstream)
		return xstrdup(", which is not defined yet");
	return xasprintf(" for requests to %s", secret->upstream);
}

static char *describe_value(const struct setting *value, const struct settings *asked,
			    const struct settings *own)
{
	const struct setting_kind *kind = &setting_kinds[value->key];
	AUTO_FREE char *upstream =
		value->key == SETTING_SECRET ? describe_upstream(value->text, asked, own) : NULL;
	const char *mark;

	if (kind->describe)
		return kind->describe(value);
	if (!kind->effect)
		return xasprintf("Run with %s: %s", kind->name, value->text);
	mark = strstr(kind->effect, "{}");
	return xasprintf("%.*s%s%s%s", (int)(mark - kind->effect), kind->effect, value->text,
			 mark + strlen("{}"), upstream ?: "");
}

/* Quotes the word as for a shell, so that the user sees where it ends. */
static void append_word(struct buf *out, const char *word)
{
	bool quoted = !*word || strpbrk(word, " '\"\\");

	buf_puts(out, quoted ? " '" : " ");
	for (; *word; word++)
		if (*word == '\'')
			buf_puts(out, "'\\''");
		else
			buf_append(out, word, 1);
	buf_puts(out, quoted ? "'" : "");
}

static void describe_source(const struct secret *secret, struct buf *out)
{
	struct buf source = { 0 };

	if (secret->from_env)
		buf_printf(&source, "Take the key from your variable %s", secret->from_env);
	else if (secret->from_command.len > 0)
		buf_puts(&source, "Run this on your machine, as you, to get the key:");
	for (size_t i = 0; i < secret->from_command.len; i++)
		append_word(&source, secret->from_command.items[i]);
	if (source.len > 0)
		add_line(out, buf_take(&source));
}

/* These two return NULL if the definition keeps the value of the definition that it amends. */

static const char *header_of(const struct secret *secret)
{
	return secret->header ?: secret->replaces ? SECRET_DEFAULT_HEADER : NULL;
}

static const char *prefix_of(const struct secret *secret)
{
	const char *header = header_of(secret);

	return secret->prefix ?: header ? secret_default_prefix(header) : NULL;
}

static void describe_sending(const struct secret *secret, struct buf *out)
{
	struct buf line = { 0 };

	if (!secret->upstream && !prefix_of(secret))
		return;
	buf_printf(&line, "Send the key to %s", secret->upstream ?: "its upstream");
	if (prefix_of(secret))
		buf_printf(&line, ", as '%s: %sKEY'", header_of(secret) ?: "HEADER",
			   prefix_of(secret));
	add_line(out, buf_take(&line));
}

static void describe_each(const char *words, const struct strv *items, struct buf *out)
{
	for (size_t i = 0; i < items->len; i++)
		add_line(out, xasprintf("%s %s", words, items->items[i]));
}

static void describe_secret(const struct secret *secret, const struct settings *own,
			    struct buf *out)
{
	buf_printf(out, "For the secret '%s'%s, vmrun will:\n", secret->name,
		   !secret->replaces ? ", as it is defined elsewhere"
		   : secret_list_find(&own->secrets, secret->name)
			   ? ", in place of your own definition"
			   : "");
	describe_each("Refuse a body that has", &secret->filter.rules, out);
	describe_each("Allow the request", &secret->filter.routes, out);
	describe_each("Refuse nothing within", &secret->filter.data, out);
	describe_each("Lift the limit:", &secret->lifted, out);
	describe_source(secret, out);
	describe_sending(secret, out);
	if (secret->key_env)
		add_line(out, xasprintf("Give the task a placeholder in %s", secret->key_env));
	if (secret->url_env)
		add_line(out, xasprintf("Give the task a URL to call in %s", secret->url_env));
}

static void describe_build(const struct recipe_chain *chain, struct buf *out)
{
	AUTO(buf_free) struct buf lines = { 0 };

	if (chain->base && registry_ref_is(chain->base))
		buf_printf(out,
			   "On your machine, with your registry logins, vmrun will fetch:\n  %s\n",
			   chain->base);
	for (size_t i = 0; i < chain->len; i++)
		for (size_t j = 0; j < chain->recipes[i].allow.len; j++)
			add_line(&lines, setting_kinds[SETTING_ALLOW].describe(&(struct setting){
						 .text = chain->recipes[i].allow.items[j] }));
	if (lines.len > 0)
		buf_printf(out, "The commands that build the image will:\n%s", lines.data);
}

static void describe_setup(const struct setup *setup, struct buf *out)
{
	if (setup_is_empty(setup))
		return;
	buf_puts(out, "Setup, in a VM with your committed files, will:\n");
	describe_each("Run:", &setup->run, out);
	describe_each("Run again after a change to", &setup->inputs, out);
	for (size_t i = 0; i < setup->allow.len; i++)
		add_line(out, setting_kinds[SETTING_ALLOW].describe(
				      &(struct setting){ .text = setup->allow.items[i] }));
}

void settings_describe(const struct settings *asked, const struct settings *own, struct buf *out)
{
	if (asked->len == 0 && asked->secrets.len == 0 && setup_is_empty(&asked->setup))
		buf_puts(out, "It sets nothing.\n");
	if (asked->len > 0)
		buf_puts(out, "Every task of this project will:\n");
	/*
	 * Settings that need approval go last, so that harmless lines cannot push them off screen.
	 */
	for (int harmless = 1; harmless >= 0; harmless--)
		for (size_t i = 0; i < asked->len; i++)
			if (setting_is_harmless(asked->items[i].key, asked->items[i].text) ==
			    harmless)
				add_line(out, describe_value(&asked->items[i], asked, own));
	for (size_t i = 0; i < asked->secrets.len; i++)
		describe_secret(&asked->secrets.items[i], own, out);
	describe_build(&asked->chain, out);
	describe_setup(&asked->setup, out);
}

/* Appends each line of text, escaped, after a bar that keeps it from passing for our own. */
static void outline_text(const char *text, int indent, struct buf *out)
{
	while (*text) {
		size_t len = strcspn(text, "\n");

		buf_printf(out, "%*s| ", indent, "");
		escape_append(out, text, len, ESCAPE_BLOCK);
		buf_puts(out, "\n");
		text += len + (text[len] == '\n');
	}
}

/*
 * Appends a map or list as it was parsed, with no comments and with aliases expanded. A file's text
 * can mislead: to YAML, U+2028 and U+0085 end a comment, but editors show no line break there.
 */
/* NOLINTNEXTLINE(misc-no-recursion): DOC_DEPTH_MAX bounds it */
static void outline_node(const struct node *node, int indent, struct buf *out)
{
	for (size_t i = 0; i < node->len; i++) {
		const struct node *item = &node->items[i];
		bool has_lines = item->kind == NODE_TEXT && strchr(item->text, '\n');

		buf_printf(out, "%*s", indent, "");
		if (node->kind == NODE_MAP)
			escape_append(out, item->key, strlen(item->key), ESCAPE_LINE);
		buf_printf(out, "%s%s", node->kind == NODE_MAP ? ":" : "-",
			   item->base64 ? " !!binary" : "");
		if (item->kind == NODE_TEXT && !has_lines) {
			buf_puts(out, " ");
			escape_append(out, item->text, strlen(item->text), ESCAPE_LINE);
		}
		buf_puts(out, "\n");
		if (has_lines)
			outline_text(item->text, indent + INDENT_STEP, out);
		outline_node(item, indent + INDENT_STEP, out);
	}
}

/* Every scalar becomes a string or null. */
/* NOLINTNEXTLINE(misc-no-recursion): DOC_DEPTH_MAX bounds it */
static json_t *outline_json(const struct node *node)
{
	json_t *json;

	if (node->kind == NODE_NULL || node->kind == NODE_TEXT)
		return node->kind == NODE_TEXT ? json_string(node->text) : json_null();
	json = node->kind == NODE_MAP ? json_object() : json_array();
	for (size_t i = 0; i < node->len; i++)
		if (node->kind == NODE_MAP)
			json_object_set_new(json, node->items[i].key,
					    outline_json(&node->items[i]));
		else
			json_array_append_new(json, outline_json(&node->items[i]));
	return json;
}

static const struct {
	const char *name;
	const char *words;
} roles[] = {
	[REFERENCED_RECIPE] = { "recipe", "The recipe" },
	[REFERENCED_INPUTS] = { "inputs", "What is copied into the image by" },
	[REFERENCED_USER_DATA] = { "user-data", "The user-data" },
};

void referenced_files_show_contents(const struct referenced_files *files, struct buf *out)
{
	for (size_t i = 0; i < files->len; i++) {
		const struct referenced_file *file = &files->items[i];
		AUTO_FREE char *path = escape_dup(file->path, ESCAPE_LINE);

		if (file->role == REFERENCED_INPUTS)
			continue;
		buf_printf(out, "%s %s", roles[file->role].words, path);
		if (file->parsed.root) {
			buf_puts(out, " says, as vmrun parsed it:\n");
			outline_node(file->parsed.root, CONTENT_INDENT, out);
		} else if (file->unparsed) {
			buf_puts(out, " goes to the VM unparsed, and says:\n");
			outline_text(file->unparsed, CONTENT_INDENT, out);
		} else {
			buf_puts(
				out,
				" goes to the VM unparsed, and is binary. Unpack it to read it.\n");
		}
	}
}

void referenced_files_describe(const struct referenced_files *files, struct buf *out)
{
	if (files->len > 0)
		buf_puts(out, "The approval also covers these files, as they are now:\n");
	for (const struct referenced_file *file = files->items; file < files->items + files->len;
	     file++) {
		/* For a symlink, show the file that was really read. */
		AUTO_FREE char *real = realpath(file->path, NULL);

		add_line(out, xasprintf("%s %s%s", roles[file->role].words, real ?: file->path,
					file->approved ? "" : " (new or changed)"));
		for (size_t i = 0; i < MIN(file->inputs.len, INPUTS_SHOWN_MAX); i++)
			add_line(out, xasprintf("  %s", file->inputs.items[i]));
		if (file->inputs.len > INPUTS_SHOWN_MAX)
			add_line(out, xasprintf("  and %zu more, which --json lists",
						file->inputs.len - INPUTS_SHOWN_MAX));
	}
}

json_t *referenced_files_to_json(const struct referenced_files *files)
{
	json_t *array = json_array();

	for (const struct referenced_file *file = files->items; file < files->items + files->len;
	     file++)
		json_array_append_new(
			array,
			json_pack("{so ss ss sb so so?}", "path", record_string(file->path), "role",
				  roles[file->role].name, "sha256", file->sha256, "changed",
				  !file->approved, "inputs", record_strings(&file->inputs),
				  "parsed",
				  file->parsed.root ? outline_json(file->parsed.root) : NULL));
	return array;
}

static json_t *refusals_to_json(const struct request_filter *filter)
{
	json_t *object = json_object();

	for (size_t i = 0; i < filter->rules.len; i++) {
		const char *limit = filter->limits.items[i];

		if (!json_object_get(object, limit))
			json_object_set_new(object, limit, json_array());
		json_array_append_new(json_object_get(object, limit),
				      record_string(filter->rules.items[i]));
	}
	return object;
}

static json_t *secret_to_json(const struct secret *secret, const struct settings *own)
{
	return json_pack(
		"{ss? so ss? ss? ss? ss? ss? so so so so sb}", "from-env", secret->from_env,
		"from-command",
		secret->from_command.len > 0 ? record_strings(&secret->from_command) : json_null(),
		"upstream", secret->upstream, "header", header_of(secret), "prefix",
		prefix_of(secret), "key-env", secret->key_env, "url-env", secret->url_env,
		"requests", record_strings(&secret->filter.routes), "refuse",
		refusals_to_json(&secret->filter), "data", record_strings(&secret->filter.data),
		"lift", record_strings(&secret->lifted), "replaces",
		secret_list_find(&own->secrets, secret->name) != NULL);
}

json_t *settings_to_json(const struct settings *asked, const struct settings *own)
{
	json_t *object = json_object();
	json_t *secrets = json_object();

	for (enum setting_key key = 0; key < SETTING_KEY_COUNT; key++)
		json_object_set_new(object, setting_kinds[key].name,
				    setting_kinds[key].is_list ? json_array() : json_null());
	for (size_t i = 0; i < asked->len; i++) {
		const struct setting_kind *kind = &setting_kinds[asked->items[i].key];
		json_t *text = record_string(asked->items[i].text);

		if (kind->is_list)
			json_array_append_new(json_object_get(object, kind->name), text);
		else
			json_object_set_new(object, kind->name, text);
	}
	for (size_t i = 0; i < asked->secrets.len; i++)
		json_object_set_new(secrets, asked->secrets.items[i].name,
				    secret_to_json(&asked->secrets.items[i], own));
	if (!setup_is_empty(&asked->setup))
		json_object_set_new(object, setting_kinds[SETTING_SETUP].name,
				    json_pack("{so so so}", "run",
					      record_strings(&asked->setup.run), "inputs",
					      record_strings(&asked->setup.inputs), "allow",
					      record_strings(&asked->setup.allow)));
	json_object_set_new(object, setting_kinds[SETTING_SECRETS].name, secrets);
	return object;
}
