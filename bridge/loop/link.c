#include "bridge/loop/link.h"

#include <sys/socket.h>

DEFINE_AUTO(struct event_config, event_config_free)

struct event_base *link_new_edge_base(void)
{
	AUTO(event_config_free_ptr) struct event_config *config = event_config_new();

	if (!config)
		return NULL;
	event_config_require_features(config, EV_FEATURE_ET);
	event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV);
	return event_base_new_with_config(config);
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
	struct link *link = context;
	AUTO(msg_free) struct msg msg = { 0 };
	AUTO_FD int sock = -1;

	(void)what;
	if (channel_recv_fd(fd, &msg, &sock, LINK_TIMEOUT_MS, &link->failure) < 0)
		err_wrap(&link->failure, "cannot hear the supervisor");
	else if (link->on_message(link->context, &msg, &sock, &link->failure) == 0)
		return;
	link->has_ended = true;
	event_base_loopbreak(event_get_base(&link->readable));
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
	struct link *link = context;
	ssize_t n = send(fd, link->unsent.data, link->unsent.len, MSG_DONTWAIT | MSG_NOSIGNAL);

	(void)what;
	if (n >= 0)
		buf_consume(&link->unsent, n);
	else if (errno != EAGAIN)
		buf_free(&link->unsent); /* the link has closed, as on_readable() will find */
	if (link->unsent.len > 0)
		event_add(&link->writable, NULL);
}

void link_init(struct link *link, struct event_base *base, int fd)
{
	*link = (struct link){ .fd = fd };
	event_assign(&link->readable, base, fd, EV_READ | EV_PERSIST, on_readable, link);
	event_assign(&link->writable, base, fd, EV_WRITE, on_writable, link);
}

void link_free(struct link *link)
{
	event_del(&link->readable);
	event_del(&link->writable);
	buf_free(&link->unsent);
}

int link_listen(struct link *link, link_message_fn *on_message, void *context, struct err *err)
{
	link->on_message = on_message;
	link->context = context;
	if (event_add(&link->readable, NULL) < 0)
		return err_sys(err, "cannot watch the link to the supervisor");
	return 0;
}

int link_serve(struct link *link, link_message_fn *on_message, void *context, struct err *err)
{
	if (link_listen(link, on_message, context, err) < 0)
		return -1;
	if (event_base_dispatch(event_get_base(&link->readable)) != 0)
		return err_set(err, "the event loop failed");
	*err = link->failure;
	return -1;
}

void link_post(struct link *link, const struct msg *msg)
{
	msg_encode(&link->unsent, msg->type, msg->body.data, msg->body.len);
	on_writable(link->fd, EV_WRITE, link);
}
