/* bootcmd and runcmd. Each list becomes one script, so its commands share a shell. */
#include "cloud-init/config/modules.h"
#include "cloud-init/config/scalar.h"
#include "common/base/cleanup.h"

void cc_append_quoted(struct buf *script, const char *word)
{
	buf_puts(script, "'");
	for (; *word; word++) {
		if (*word == '\'')
			buf_puts(script, "'\\''");
		else
			buf_append(script, word, 1);
	}
	buf_puts(script, "'");
}

static int append_words(struct buf *script, const struct node *words, struct err *err)
{
	for (size_t i = 0; i < words->len; i++) {
		const char *word = NULL;

		if (cc_printed(&words->items[i], &word, err) < 0)
			return -1;
		if (!word) {
			err_format(err, 0, "cloud-init reads ~, null or nothing as the word None");
			return cc_refuse(&words->items[i], "Write the argument in quotes.", err);
		}
		buf_puts(script, i ? " " : "");
		cc_append_quoted(script, word);
	}
	return 0;
}

static int append_command(struct buf *script, const struct node *command, struct err *err)
{
	const char *line = "";

	if (cc_is_absent(command))
		return 0;
	if (command->kind == NODE_LIST ? append_words(script, command, err) < 0
				       : cc_string(command, &line, err) < 0)
		return -1;
	buf_printf(script, "%s\n", line);
	return 0;
}

static int add_script(struct cc_plan *plan, const struct node *commands, bool every_boot,
		      struct err *err)
{
	AUTO(buf_free) struct buf script = { 0 };

	if (node_check_list(commands, err) < 0)
		return -1;
	if (!commands || commands->len == 0)
		return 0;
	buf_puts(&script, "#!/bin/sh\n");
	for (size_t i = 0; i < commands->len; i++)
		if (append_command(&script, &commands->items[i], err) < 0)
			return -1;
	cc_begin_step(plan, "script", commands, every_boot);
	cc_field_content(plan, &script);
	return 0;
}

int cc_bootcmd(struct cc_plan *plan, const struct node *config, struct err *err)
{
	return add_script(plan, node_get(config, "bootcmd"), true, err);
}

int cc_runcmd(struct cc_plan *plan, const struct node *config, struct err *err)
{
	return add_script(plan, node_get(config, "runcmd"), false, err);
}
