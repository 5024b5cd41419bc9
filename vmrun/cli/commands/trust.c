#include <stdio.h>

#include "common/output/output.h"
#include "common/record/record.h"
#include "common/text/escape.h"
#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/checkout/checkout.h"
#include "vmrun/task/settings/describe.h"

struct approval {
	struct project_file file;
	struct settings asked;
	struct settings own;
	enum trust before;
};

static const struct {
	const char *name;
	const char *words;
} states[] = {
	[TRUST_NONE] = { "untrusted", "is not trusted yet" },
	[TRUST_CHANGED] = { "changed",
			    "has changed since you last trusted it, or a file that it names has" },
	[TRUST_CURRENT] = { "trusted", "has not changed since you trusted it" },
};

static void approval_free(struct approval *approval)
{
	project_file_free(&approval->file);
	settings_free(&approval->asked);
	settings_free(&approval->own);
}

static void show(const struct approval *approval, FILE *stream)
{
	AUTO_FREE char *path = escape_dup(approval->file.path, ESCAPE_LINE);
	AUTO(buf_free) struct buf text = { 0 };

	/* The long part comes first, so that it cannot push the settings off the screen. */
	referenced_files_show_contents(&approval->file.referenced, &text);
	settings_describe(&approval->asked, &approval->own, &text);
	referenced_files_describe(&approval->file.referenced, &text);
	fprintf(stream, "%s %s.\n%s", path, states[approval->before].words, buf_str(&text));
	fflush(stream);
}

static void print_json(const struct approval *approval, bool trusted)
{
	output_json(json_pack("{so ss ss sb so so}", "path", record_string(approval->file.path),
			      "sha256", approval->file.sha256, "before",
			      states[approval->before].name, "trusted", trusted, "settings",
			      settings_to_json(&approval->asked, &approval->own), "files",
			      referenced_files_to_json(&approval->file.referenced)));
}

static int approve(const struct invocation *call, const char *repo, struct err *err)
{
	AUTO(approval_free) struct approval approval = { 0 };
	bool json = option_given(call, "json");
	bool agreed, asks;

	if (project_file_read(repo, &approval.file, err) < 0)
		return err->code == ENOENT
			       ? err_set(err, "there is no %s to trust", approval.file.path)
			       : -1;
	if (settings_add_user_file(&approval.own, &call->places, err) < 0 ||
	    settings_preview(&approval.asked, &approval.file, err) < 0 ||
	    trust_check(&call->places, &approval.file, &approval.before, err) < 0)
		return -1;
	agreed = approval.before == TRUST_CURRENT || option_given(call, "yes");
	asks = !agreed && isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
	/* Show the settings beside the question, even if standard output is redirected. */
	if (asks || !json)
		show(&approval, asks ? stderr : stdout);
	if (asks && !output_confirm("Trust it?"))
		return err_set(err, "not trusted");
	if (!asks && !agreed) {
		if (json)
			print_json(&approval, false);
		err_set(err, "not trusted: there is no terminal to ask you on");
		return err_hint(err, "If you agree with all that it asks for: vmrun trust --yes");
	}
	if (trust_grant(&call->places, &approval.file, err) < 0)
		return -1;
	if (json)
		print_json(&approval, true);
	else if (approval.before != TRUST_CURRENT)
		say("trusted, until any of it changes; to undo: vmrun trust --revoke");
	return 0;
}

static int withdraw(const struct invocation *call, const char *repo, struct err *err)
{
	int had = trust_revoke(&call->places, repo, err);

	if (had < 0)
		return -1;
	if (option_given(call, "json"))
		output_json(json_pack("{sb sb}", "trusted", false, "revoked", had));
	else
		say("this checkout's " PROJECT_FILE_NAME " %s trusted",
		    had ? "is no longer" : "was not");
	return 0;
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };

	if (checkout_open(option_value(call, "repo") ?: ".", &checkout, err) < 0)
		return -1;
	return option_given(call, "revoke") ? withdraw(call, checkout.top, err)
					    : approve(call, checkout.top, err);
}

static const struct option options[] = {
	{ "repo", "DIR", "Use the checkout around DIR, not the current folder", 0 },
	{ "yes", NULL, "Approve it with no question", 0 },
	{ "revoke", NULL, "Take the approval back", 0 },
	OPTION_JSON,
	{ 0 },
};

const struct command trust_command = {
	.name = "trust",
	.summary = "See what this checkout's " PROJECT_FILE_NAME " asks for, and approve it",
	.details =
		"An agent can edit that file. Until you trust it, and again once it changes, it\n"
		"may set only harmless keys, such as cpus and hide: see 'man vmrun-settings'.\n"
		"The approval covers the recipes and user-data that it names, too. All are shown\n"
		"as they were parsed, so nothing can hide behind a comment.\n"
		"On a terminal you are asked first. With none, it is only shown, unless --yes.\n",
	.options = options,
	.run = run,
};
