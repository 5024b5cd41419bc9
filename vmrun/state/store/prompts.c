#include "vmrun/state/store/prompts.h"

#include <time.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/record/record.h"
#include "common/text/say.h"
#include "common/text/units.h"

#define FORMAT 1
#define BLANKS " \t\r\n"
#define CUT_MARK "..."

/* clang-format off */
static const struct field fields[] = {
	FIELD(prompt, text, TEXT),
	FIELD(prompt, id, NUMBER),
	FIELD(prompt, told_s, NUMBER),
	FIELD(prompt, fresh, FLAG),
	FIELD(prompt, pending, FLAG),
	FIELD(prompt, started, FLAG),
	FIELD(prompt, command, LIST),
	{ 0 },
};
/* clang-format on */

int prompts_read(const struct task *task, struct prompts *out, struct err *err)
{
	AUTO_FREE char *path = task_path(task, TASK_PROMPTS);
	json_auto_t *record = record_read(path, FORMAT, err);
	const json_t *list = json_object_get(record, "prompts");

	if (!record)
		return err->code == ENOENT ? 0 : -1;
	for (size_t i = 0; i < json_array_size(list); i++) {
		struct prompt prompt = { 0 };

		fields_from_json(fields, json_array_get(list, i), &prompt);
		prompt.text = prompt.text ?: xstrdup("");
		prompt.started &= task->state == TASK_RUNNING;
		ARRAY_PUSH(out->items, out->len, prompt);
	}
	return 0;
}

/* Delivered prompts before this index are forgotten, except the very first. */
static size_t oldest_kept(const struct prompts *prompts)
{
	size_t count = 0, bytes = 0;

	for (size_t i = prompts->len; i-- > 1;) {
		if (prompts->items[i].pending)
			continue;
		bytes += strlen(prompts->items[i].text);
		if (++count > PROMPTS_KEPT_MAX || bytes > PROMPTS_KEPT_BYTES_MAX)
			return i + 1;
	}
	return 0;
}

int prompts_write(const struct task *task, const struct prompts *prompts, struct err *err)
{
	AUTO_FREE char *path = task_path(task, TASK_PROMPTS);
	json_t *list = json_array();
	json_auto_t *record = json_pack("{so}", "prompts", list);
	size_t oldest = oldest_kept(prompts);

	for (size_t i = 0; i < prompts->len; i++) {
		struct prompt prompt = prompts->items[i];
		json_auto_t *entry = json_object();

		if (!prompt.pending)
			prompt.command = (struct strv){ 0 };
		fields_to_json(fields, &prompt, entry);
		if (i == 0 || i >= oldest || prompt.pending)
			json_array_append(list, entry);
	}
	return record_write(path, FORMAT, record, err);
}

static void push_copy(struct prompts *prompts, const struct prompt *prompt)
{
	struct prompt copy = *prompt;

	copy.text = xstrdup(prompt->text);
	copy.command = (struct strv){ 0 };
	strv_extend(&copy.command, strv_array(&prompt->command));
	ARRAY_PUSH(prompts->items, prompts->len, copy);
}

void prompts_copy(const struct prompts *prompts, struct prompts *out)
{
	for (size_t i = 0; i < prompts->len; i++)
		push_copy(out, &prompts->items[i]);
}

int prompts_add(struct prompts *prompts, const struct prompt *prompt, struct err *err)
{
	size_t count = 1, bytes = strlen(prompt->text);

	for (size_t i = 0; i < prompts->len; i++) {
		const struct prompt *other = &prompts->items[i];

		if (prompt->id && other->id == prompt->id)
			return 0;
		count += other->pending;
		bytes += other->pending ? strlen(other->text) : 0;
	}
	if (prompt->pending && (count > PROMPTS_PENDING_MAX || bytes > PROMPTS_PENDING_BYTES_MAX)) {
		err_set(err, "at most %d messages can wait for a task, of %s in all",
			PROMPTS_PENDING_MAX, units_size(PROMPTS_PENDING_BYTES_MAX).text);
		return err_hint(err, "Let the agent get through them, or remove them with "
				     "'vmrun tell --drop'.");
	}
	push_copy(prompts, prompt);
	prompts->items[prompts->len - 1].told_s = time(NULL);
	return 0;
}

void prompts_drop_waiting(struct prompts *prompts)
{
	size_t kept = 0;

	for (size_t i = 0; i < prompts->len; i++)
		if (prompt_is_waiting(&prompts->items[i]))
			prompt_free(&prompts->items[i]);
		else
			prompts->items[kept++] = prompts->items[i];
	prompts->len = kept;
}

struct prompt *prompts_next(const struct prompts *prompts)
{
	for (size_t i = 0; i < prompts->len; i++)
		if (prompt_is_waiting(&prompts->items[i]))
			return &prompts->items[i];
	return NULL;
}

size_t prompts_count_waiting(const struct prompts *prompts)
{
	size_t count = 0;

	for (size_t i = 0; i < prompts->len; i++)
		count += prompt_is_waiting(&prompts->items[i]);
	return count;
}

static int describe_waiting(const char *task, size_t count, bool is_live, struct err *err)
{
	err_set(err, "task %s has %zu message%s waiting for its agent", task, count, plural(count));
	return err_hint(err, "%s %s', or remove with 'vmrun tell --drop %s'.",
			is_live ? "Wait with 'vmrun wait" : "Deliver with 'vmrun tell", task, task);
}

void prompts_say_waiting(const char *task, size_t count, bool is_live)
{
	struct err words;

	describe_waiting(task, count, is_live, &words);
	if (count > 0)
		say("%s", words.text);
}

int prompts_check_delivered(const struct task *task, struct err *err)
{
	AUTO(prompts_free) struct prompts prompts = { 0 };
	size_t count;

	if (task->state == TASK_DISCARDED)
		return 0;
	if (prompts_read(task, &prompts, err) < 0)
		return -1;
	count = prompts_count_waiting(&prompts);
	return count > 0 ? describe_waiting(task->name, count, task_is_live(task), err) : 0;
}

char *prompt_headline(const struct prompt *prompt)
{
	const char *text = prompt->text;
	struct buf title = { 0 };
	size_t chars = 0, len_if_cut = 0;

	for (text += strspn(text, BLANKS); *text; text++) {
		size_t blanks = strspn(text, BLANKS);

		if (!text[blanks])
			break;
		chars += (*text & 0xc0) != 0x80;
		if (chars > PROMPTS_TITLE_CHARS_MAX) {
			buf_truncate(&title, len_if_cut);
			buf_puts(&title, CUT_MARK);
			break;
		}
		buf_append(&title, blanks ? " " : text, 1);
		if (blanks)
			text += blanks - 1;
		else if (chars + strlen(CUT_MARK) <= PROMPTS_TITLE_CHARS_MAX)
			len_if_cut = title.len;
	}
	return title.data;
}

char *prompts_title(const struct prompts *prompts)
{
	return prompts->len > 0 ? prompt_headline(&prompts->items[0]) : NULL;
}

void prompt_free(struct prompt *prompt)
{
	fields_free(fields, prompt);
	*prompt = (struct prompt){ 0 };
}

void prompts_free(struct prompts *prompts)
{
	for (size_t i = 0; i < prompts->len; i++)
		prompt_free(&prompts->items[i]);
	free(prompts->items);
	*prompts = (struct prompts){ 0 };
}
