#include <stdio.h>

#include "common/base/str.h"
#include "common/record/record.h"
#include "common/text/escape.h"
#include "common/text/say.h"
#include "vmrun/checkout/checkout.h"
#include "vmrun/cli/output.h"
#include "vmrun/commands/commands.h"
#include "vmrun/settings/describe.h"

struct review {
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

static void review_free(struct review *review)
{
	project_file_free(&review->file);
	settings_free(&review->asked);
	settings_free(&review->own);
}

static void show(const struct review *review, FILE *stream)
{
	AUTO_FREE char *path = escape_dup(review->file.path, ESCAPE_LINE);
	AUTO(buf_free) struct buf text = { 0 };

	settings_describe(&review->asked, &review->own, &text);
	named_files_describe(&review->file.named, &text);
	fprintf(stream, "%s %s.\n%s", path, states[review->before].words, buf_str(&text));
	fflush(stream);
}

static int approve(const struct invocation *call, const char *repo, struct err *err)
{
	AUTO(review_free) struct review review = { 0 };
	bool json = option_given(call, "json");
	bool asks;

	if (project_file_read(repo, &review.file, err) < 0)
		return err->code == ENOENT
			       ? err_set(err, "there is no %s to trust", review.file.path)
			       : -1;
	if (settings_add_user_file(&review.own, &call->places, err) < 0 ||
	    settings_preview(&review.asked, &review.file, err) < 0 ||
	    trust_check(&call->places, &review.file, &review.before, err) < 0)
		return -1;
	asks = review.before != TRUST_CURRENT && isatty(STDIN_FILENO);
	/* Whoever is asked must see what about, wherever the answer goes. */
	if (asks || !json)
		show(&review, asks ? stderr : stdout);
	if (asks && !output_confirm("Trust it?"))
		return err_set(err, "not trusted");
	if (trust_grant(&call->places, &review.file, err) < 0)
		return -1;
	if (json)
		output_json(json_pack("{so ss ss sb so so}", "path",
				      record_string(review.file.path), "sha256", review.file.sha256,
				      "before", states[review.before].name, "trusted", true,
				      "settings", settings_to_json(&review.asked, &review.own),
				      "files", named_files_to_json(&review.file.named)));
	else if (review.before != TRUST_CURRENT)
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
		say("this project's " PROJECT_FILE_NAME " %s trusted",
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
	{ "revoke", NULL, "Take the approval back", 0 },
	OPTION_JSON,
	{ 0 },
};

const struct command trust_command = {
	.name = "trust",
	.summary = "See what this project's " PROJECT_FILE_NAME " asks for, and approve it",
	.details =
		"An agent can edit that file. Until you trust it, and again once it changes, it\n"
		"may set only cpus, memory, disk, timeout, hide and the name of an image.\n"
		"The approval covers the recipes and user-data that it names, too.\n"
		"On a terminal you are asked first. With none, it is shown and approved.\n",
	.options = options,
	.run = run,
};
