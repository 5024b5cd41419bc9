#include "cloud-init/config/plan.h"

#include "cloud-init/config/encoding.h"
#include "cloud-init/config/scalar.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/suggest.h"
#include "common/yaml/hints.h"

void cc_begin_step(struct cc_plan *plan, const char *kind, const struct node *node, bool every_boot)
{
	AUTO_FREE char *title = xasprintf("%s:%zu: %s", node->file, node->line, node->key);

	cc_field(plan, "step", kind);
	cc_field(plan, "title", title);
	cc_field_flag(plan, "every_boot", every_boot);
}

void cc_field(struct cc_plan *plan, const char *key, const char *value)
{
	if (value && *value)
		msg_add(&plan->out->request, key, value);
}

void cc_field_flag(struct cc_plan *plan, const char *key, bool value)
{
	msg_add_u64(&plan->out->request, key, value);
}

void cc_field_content(struct cc_plan *plan, const struct buf *content)
{
	AUTO(buf_free) struct buf text = { 0 };

	cc_append_base64(&text, content);
	msg_add(&plan->out->request, "content", buf_str(&text));
}

int cc_check_size(const struct cc_plan *plan, struct err *err)
{
	if (plan->out->request.body.len <= USERDATA_PLAN_BYTES_MAX)
		return 0;
	err_format(err, 0, "the steps come to more than %d bytes", USERDATA_PLAN_BYTES_MAX);
	return err_hint(err, "Move the bulk of it into an image's recipe.");
}

void cc_mark_delegated(struct cc_plan *plan, const char *section, const struct node *node)
{
	if (plan->delegated_key && plan->delegated_line <= node->line)
		return;
	plan->delegated_line = node->line;
	free(plan->delegated_key);
	plan->delegated_key = xasprintf("%s%s%s", section ?: "", section ? "." : "",
					*node->key ? hint_excerpt(node->key).text : "\"\"");
}

int cc_handle_unknown_key(struct cc_plan *plan, const char *section, const struct node *node,
			  const char *const *keys, struct err *err)
{
	const char *near = suggest(node->key, keys);

	if (hint_check_colon(node->key, err) < 0)
		return node_blame(node, err);
	if (near) {
		err_format(err, 0, "unknown key, which cloud-init would ignore");
		err_add_line(err, "Did you mean '%s'?", near);
		return node_blame(node, err);
	}
	cc_mark_delegated(plan, section, node);
	return 0;
}

int cc_check_map(struct cc_plan *plan, const struct node *node, const char *const *keys,
		 struct err *err)
{
	if (!node || node->kind != NODE_MAP)
		return node_check_map(node, keys, err);
	for (size_t i = 0; i < node->len; i++)
		if (!cc_is_among(node->items[i].key, keys) &&
		    cc_handle_unknown_key(plan, node->key, &node->items[i], keys, err) < 0)
			return -1;
	return 0;
}

int cc_get_either(const struct node *map, const char *key, const char *older,
		  const struct node **out, struct err *err)
{
	const struct node *old = node_get(map, older);

	*out = node_get(map, key);
	if (*out && old) {
		err_format(err, 0, "another spelling of %s, which is on line %zu", key,
			   (*out)->line);
		return cc_refuse(old, "Remove one of them, or join their values.", err);
	}
	*out = *out ?: old;
	return 0;
}

void cc_delegate(struct cc_plan *plan, const struct node *node, const struct buf *content)
{
	buf_truncate(&plan->out->request.body, 0);
	/* cloud-init remembers for itself which of its modules have run. */
	cc_begin_step(plan, "delegate", node, true);
	cc_field(plan, "key", node->key);
	cc_field_flag(plan, "packages_installed", plan->packages_in_layer);
	cc_field_flag(plan, "upgraded", plan->out->upgrade.len > 0);
	cc_field_content(plan, content);
}

void cc_plan_free(struct cc_plan *plan)
{
	free(plan->delegated_key);
}
