#include "vmrun/triggers/triggers.h"

#include "common/base/alloc.h"
#include "vmrun/triggers/checks.h"

static int run_checks(struct scan *scan, struct err *err)
{
	AUTO(gitconfig_free) struct gitconfig config = { 0 };

	/* The settings come first, since they add to the rules. */
	if (scan->checkout &&
	    (gitconfig_read(scan, &config, err) < 0 || triggers_check_overwrites(scan, err) < 0))
		return -1;
	if (triggers_check_paths(scan, err) < 0 || triggers_check_content(scan, err) < 0 ||
	    triggers_check_references(scan, scan->checkout ? &config : NULL, err) < 0)
		return -1;
	triggers_check_folders(scan);

	/* What was not read could call any of them. */
	for (size_t i = 0; scan->incomplete && i < scan->changes->len; i++)
		scan_flag_check(scan, &scan->changes->items[i], CHECK_INCOMPLETE, scan->incomplete);
	return 0;
}

static char *join_reasons(const struct verdict *verdict)
{
	struct buf text = { 0 };

	for (size_t check = 0; check < CHECK_COUNT; check++)
		if (verdict->reasons[check].text)
			buf_printf(&text, "%s%s", text.len > 0 ? "; " : "",
				   verdict->reasons[check].text);
	return text.data;
}

static void list_findings(const struct scan *scan, struct finding_list *out)
{
	out->items = xcalloc(scan->changes->len, sizeof(*out->items));
	for (size_t trigger = 0; trigger < scan->rules.triggers.len; trigger++) {
		for (size_t i = 0; i < scan->changes->len; i++) {
			const struct verdict *verdict = &scan->verdicts[i];

			if (!verdict->rule || verdict->rule->trigger != trigger)
				continue;
			out->items[out->len++] = (struct finding){
				.change = i,
				.path = xstrdup(verdict->path),
				.trigger = xstrdup(scan->rules.triggers.items[trigger]),
				.reason = join_reasons(verdict),
			};
		}
	}
}

int triggers_scan(const struct places *places, const struct draft *draft,
		  const struct change_list *changes, const struct checkout *checkout,
		  struct finding_list *out, struct err *err)
{
	AUTO(scan_free)
	struct scan scan = {
		.repo = draft->clone,
		.draft = draft,
		.checkout = checkout,
		.changes = changes,
	};

	*out = (struct finding_list){ 0 };
	if (rules_load(places, &scan.rules, err) < 0)
		return -1;
	if (changes->len == 0)
		return 0;
	if (scan_start(&scan, err) < 0 || run_checks(&scan, err) < 0)
		return -1;
	list_findings(&scan, out);
	return 0;
}

void finding_list_free(struct finding_list *list)
{
	for (size_t i = 0; i < list->len; i++) {
		free(list->items[i].path);
		free(list->items[i].trigger);
		free(list->items[i].reason);
	}
	free(list->items);
	*list = (struct finding_list){ 0 };
}
