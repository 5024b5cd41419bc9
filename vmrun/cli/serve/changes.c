/* Changes a task's rules, or the messages for its agent. */
#include "common/base/cleanup.h"
#include "common/wire/channel.h"
#include "vmrun/cli/commands/policy.h"
#include "vmrun/cli/serve/serve.h"
#include "vmrun/state/link/errand.h"
#include "vmrun/task/tell/tell.h"

int serve_rules(struct serving *serving, struct err *err)
{
	AUTO(errand_end) struct errand errand = ERRAND_INIT;
	AUTO(net_rules_free) struct net_rules rules = { 0 };
	AUTO(strv_free) struct strv texts = { 0 };

	msg_get_list(&serving->request, "rule", &texts);
	if (!serving->task || !net_rules_parse(&texts, &rules) || rules.len == 0)
		return err_set(err, "the request is damaged");
	if (errand_begin(&errand, serving->fd, err) < 0)
		return -1;
	return policy_change_rules(&serving->places, serving->task, &rules, err);
}

int serve_tell(struct serving *serving, struct err *err)
{
	AUTO(errand_end) struct errand errand = ERRAND_INIT;
	AUTO(msg_free) struct msg request = { 0 };
	AUTO(msg_free) struct msg answer = { 0 };

	if (channel_recv(serving->fd, &request, ERRAND_SILENCE_MS, err) < 0 ||
	    errand_begin(&errand, serving->fd, err) < 0 ||
	    tell_for_client(&serving->places, serving->task ?: "", &request, &answer, err) < 0)
		return -1;
	errand_end(&errand);
	answer.type = MSG_DONE;
	return serve_answer(serving, &answer, err);
}
