#include "vmrun/state/store/activity.h"

#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/record/record.h"
#include "common/text/escape.h"

#define FORMAT 1
#define CUT_MARK "..."
#define UTF8_TAIL_MAX 3

static const char *const state_names[] = {
	[ACTIVITY_WORKING] = "working",
	[ACTIVITY_WAITING] = "waiting",
	[ACTIVITY_DONE] = "done",
	[ACTIVITY_FAILED] = "failed",
};

static const struct field fields[] = {
	FIELD(activity, last_words, TEXT),       FIELD(activity, input_tokens, NUMBER),
	FIELD(activity, cached_tokens, NUMBER),  FIELD(activity, output_tokens, NUMBER),
	FIELD(activity, cost_micro_usd, NUMBER), { 0 },
};

const char *activity_state_name(enum activity_state state)
{
	return state_names[state];
}

static enum activity_state parse_state(const char *name, enum activity_state fallback)
{
	if (name && str_eq(name, ACTIVITY_ASKING))
		return ACTIVITY_WAITING;
	for (int state = ACTIVITY_WORKING; name && state <= ACTIVITY_FAILED; state++)
		if (str_eq(name, state_names[state]))
			return state;
	return fallback;
}

/* An agent may report a failure and still exit 0, but no report makes up for another status. */
static enum activity_state derive_state(const struct task *task, enum activity_state reported)
{
	if (task->state == TASK_STARTING)
		return ACTIVITY_WORKING;
	if (task->state == TASK_RUNNING)
		return reported;
	if (task->state == TASK_CRASHED)
		return ACTIVITY_FAILED;
	if (task->exit_code == NO_EXIT_CODE ||
	    (task->state == TASK_STOPPED && task->exit_code != EXIT_TIMED_OUT))
		return ACTIVITY_NONE;
	return task->exit_code != 0 || reported == ACTIVITY_FAILED ? ACTIVITY_FAILED
								   : ACTIVITY_DONE;
}

void activity_read(const struct task *task, struct activity *out)
{
	AUTO_FREE char *path = task_path(task, TASK_ACTIVITY);
	struct err ignored;
	AUTO(json_decref_ptr) json_t *record = record_read(path, FORMAT, &ignored);
	const char *state = json_string_value(json_object_get(record, "state"));

	fields_from_json(fields, record, out);
	out->state = derive_state(task, parse_state(state, ACTIVITY_WORKING));
}

/* Returns NULL for no words. */
static char *bound_and_escape(const char *words)
{
	struct buf escaped = { 0 };
	size_t len = strnlen(words, ACTIVITY_WORDS_MAX);

	/* Cuts between characters. */
	for (int i = 0; i < UTF8_TAIL_MAX && (words[len] & 0xc0) == 0x80; i++)
		len--;
	if (len == 0)
		return NULL;
	escape_append(&escaped, words, len, ESCAPE_BLOCK);
	buf_puts(&escaped, words[len] ? CUT_MARK : "");
	return buf_take(&escaped);
}

static void add_count(uint64_t *sum, const struct msg *report, const char *key)
{
	uint64_t more = MIN(msg_get_u64(report, key, 0), ACTIVITY_COUNT_MAX);

	*sum = MIN(*sum + more, ACTIVITY_COUNT_MAX);
}

void activity_apply(struct activity *activity, const struct msg *report)
{
	const char *words = msg_get(report, "words");

	activity->state = parse_state(msg_get(report, "state"), activity->state);
	if (words) {
		free(activity->last_words);
		activity->last_words = bound_and_escape(words);
	}
	add_count(&activity->input_tokens, report, "input_tokens");
	add_count(&activity->cached_tokens, report, "cached_tokens");
	add_count(&activity->output_tokens, report, "output_tokens");
	add_count(&activity->cost_micro_usd, report, "cost_micro_usd");
}

void activity_report(const struct activity *activity, struct msg *report)
{
	if (activity->state != ACTIVITY_NONE)
		msg_add(report, "state", activity_state_name(activity->state));
	if (activity->last_words)
		msg_add(report, "words", activity->last_words);
	msg_add_u64(report, "input_tokens", activity->input_tokens);
	msg_add_u64(report, "cached_tokens", activity->cached_tokens);
	msg_add_u64(report, "output_tokens", activity->output_tokens);
	msg_add_u64(report, "cost_micro_usd", activity->cost_micro_usd);
}

void activity_take_output(struct activity *activity, const struct buf *tail)
{
	AUTO(buf_free) struct buf words = { 0 };
	const char *text = buf_str(tail);

	if (strlen(text) != tail->len || strchr(text, '\033'))
		return;
	/* It may have been cut, so it starts with a whole line, or else a whole character. */
	if (tail->len == ACTIVITY_WORDS_MAX)
		text = memchr(text, '\n', tail->len / 2) ?: text;
	while (*text == '\n' || (*text & 0xc0) == 0x80)
		text++;
	/* A terminal ends its lines with CR LF. */
	for (; *text; text++)
		if (*text != '\r')
			buf_append(&words, text, 1);
	buf_chomp(&words);
	free(activity->last_words);
	activity->last_words = bound_and_escape(buf_str(&words));
}

static json_t *tokens_json(const struct activity *activity)
{
	if (!activity_has_tokens(activity))
		return json_null();
	return json_pack("{sI sI sI}", "input", (json_int_t)activity->input_tokens, "cached",
			 (json_int_t)activity->cached_tokens, "output",
			 (json_int_t)activity->output_tokens);
}

void activity_add_json(const struct activity *activity, json_t *object)
{
	double cost = activity_cost_usd(activity);

	json_object_set_new(object, "activity",
			    record_string(activity_state_name(activity->state)));
	json_object_set_new(object, "last_words", record_string(activity->last_words));
	json_object_set_new(object, "tokens", tokens_json(activity));
	json_object_set_new(object, "cost_usd", cost > 0 ? json_real(cost) : json_null());
}

int activity_write(const struct task *task, const struct activity *activity, struct err *err)
{
	AUTO_FREE char *path = task_path(task, TASK_ACTIVITY);
	AUTO(json_decref_ptr) json_t *record = json_object();

	json_object_set_new(record, "state", record_string(activity_state_name(activity->state)));
	fields_to_json(fields, activity, record);
	return record_write(path, FORMAT, record, err);
}

void activity_free(struct activity *activity)
{
	fields_free(fields, activity);
	*activity = (struct activity){ 0 };
}
