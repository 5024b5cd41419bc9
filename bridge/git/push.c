#include "bridge/git/push.h"

#include "bridge/git/ref_names.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

/* Takes an id and the space after it. The null id becomes the empty string. */
static bool take_oid(struct cursor *line, char oid[OID_HEX_LEN + 1])
{
	struct cursor word;

	if (!cursor_until(line, ' ', &word) || word.left != OID_HEX_LEN)
		return false;
	cursor_copy(&word, oid, OID_HEX_LEN);
	oid[OID_HEX_LEN] = '\0';
	if (str_hex_len(oid) != OID_HEX_LEN)
		return false;
	if (str_eq(oid, NULL_OID))
		oid[0] = '\0';
	return true;
}

int push_add(struct push *push, struct cursor line, struct err *err)
{
	struct update update = { 0 };
	AUTO_FREE char *ref = NULL;

	if (push->len == PUSH_REFS_MAX) {
		err_set(err, "one push may update %d refs at most", PUSH_REFS_MAX);
		return err_hint(err, "Push fewer at a time.");
	}
	if (!take_oid(&line, update.old_oid) || !take_oid(&line, update.new_oid) ||
	    memchr(line.at, '\0', line.left))
		return err_set(err, "a ref update is malformed");
	ref = xstrndup(line.at, line.left);
	if (ref_name_check(ref, err) < 0)
		return -1;
	for (size_t i = 0; i < push->len; i++)
		if (str_eq(push->items[i].ref, ref))
			return err_set(err, "the push names %s twice", ref);
	update.ref = take_ptr(&ref);
	push->items[push->len++] = update;
	return 0;
}

static const char *or_null_oid(const char *oid)
{
	return oid[0] ? oid : NULL_OID;
}

void push_encode(const struct push *push, struct msg *msg)
{
	for (size_t i = 0; i < push->len; i++) {
		const struct update *update = &push->items[i];
		AUTO_FREE char *line = xasprintf("%s %s %s", or_null_oid(update->old_oid),
						 or_null_oid(update->new_oid), update->ref);

		msg_add(msg, "update", line);
		if (update->fast_forward)
			msg_add(msg, "fast_forward", update->ref);
	}
}

int push_decode(const struct msg *msg, struct push *out, struct err *err)
{
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(strv_free) struct strv fast_forwards = { 0 };

	msg_get_list(msg, "update", &lines);
	msg_get_list(msg, "fast_forward", &fast_forwards);
	for (size_t i = 0; i < lines.len; i++)
		if (push_add(out, cursor_over(lines.items[i], strlen(lines.items[i])), err) < 0)
			return -1;
	for (size_t i = 0; i < out->len; i++)
		out->items[i].fast_forward = strv_contains(&fast_forwards, out->items[i].ref);
	return 0;
}

void push_free(struct push *push)
{
	while (push->len > 0)
		free(push->items[--push->len].ref);
}
