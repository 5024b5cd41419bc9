#include "bridge/broker/curl_pool.h"

static void drive(struct pool *pool, curl_socket_t sock, int ready)
{
	const CURLMsg *news;
	int count;

	curl_multi_socket_action(pool->multi, sock, ready, &count);
	while ((news = curl_multi_info_read(pool->multi, &count))) {
		struct pool_waiter *waiter;

		if (news->msg != CURLMSG_DONE)
			continue;
		curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &waiter);
		waiter->done = true;
		waiter->result = news->data.result;
		event_active(waiter->wake, 0, 0);
	}
}

static void on_ready(evutil_socket_t sock, short what, void *pool)
{
	drive(pool, sock,
	      (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(evutil_socket_t fd, short what, void *pool)
{
	(void)fd;
	(void)what;
	drive(pool, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy, curl_socket_t sock, int wanted, void *context, void *old_watch)
{
	short what =
		(wanted & CURL_POLL_IN ? EV_READ : 0) | (wanted & CURL_POLL_OUT ? EV_WRITE : 0);
	struct pool *pool = context;
	struct event *watch;

	(void)easy;
	if (old_watch)
		event_free(old_watch);
	if (wanted == CURL_POLL_REMOVE)
		return 0;
	watch = event_new(pool->base, sock, what | EV_PERSIST, on_ready, pool);
	curl_multi_assign(pool->multi, sock, watch);
	return watch ? event_add(watch, NULL) : -1;
}

static int set_timer(CURLM *multi, long timeout_ms, void *context)
{
	struct timeval wait = { .tv_sec = timeout_ms / 1000, .tv_usec = timeout_ms % 1000 * 1000 };
	struct pool *pool = context;

	(void)multi;
	return timeout_ms < 0 ? event_del(pool->timer) : event_add(pool->timer, &wait);
}

int pool_open(struct pool *pool, struct event_base *base, struct err *err)
{
	pool->base = base;
	pool->multi = curl_multi_init();
	pool->timer = evtimer_new(base, on_timer, pool);
	if (!pool->multi || !pool->timer)
		return err_set(err, "cannot start libcurl");
	curl_multi_setopt(pool->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
	curl_multi_setopt(pool->multi, CURLMOPT_SOCKETDATA, pool);
	curl_multi_setopt(pool->multi, CURLMOPT_TIMERFUNCTION, set_timer);
	curl_multi_setopt(pool->multi, CURLMOPT_TIMERDATA, pool);
	curl_multi_setopt(pool->multi, CURLMOPT_MAXCONNECTS, POOL_IDLE_CONNECTIONS_MAX);
	return 0;
}

void pool_close(struct pool *pool)
{
	curl_multi_cleanup(pool->multi);
	if (pool->timer)
		event_free(pool->timer);
}
