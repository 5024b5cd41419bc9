#include "vmrun/vm/control/told.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

int told_apply(const struct msg *request, struct prompts *prompts, struct msg *answer,
	       struct err *err)
{
	AUTO(prompt_free)
	struct prompt message = { .id = msg_get_u64(request, "id", 0),
				  .fresh = msg_get_u64(request, "fresh", 0),
				  .pending = true };
	size_t len_before = prompts->len;

	if (msg_get_u64(request, "drop", 0))
		prompts_drop_waiting(prompts);
	msg_add_u64(answer, "dropped", len_before - prompts->len);
	str_replace(&message.text, msg_get(request, "text"));
	msg_get_list(request, "arg", &message.command);
	if (message.text && prompts_add(prompts, &message, err) < 0)
		return -1;
	msg_add_u64(answer, "waiting", prompts_count_waiting(prompts));
	return 0;
}
