#include "vmrun/vm/supervisor/clock.h"

#include <signal.h>
#include <sys/timerfd.h>

#include "common/base/cleanup.h"
#include "vmrun/vm/supervisor/guest.h"

#define SET_TIMEOUT_MS 30000

static void set_guest_clock(struct supervisor *sup)
{
	AUTO(msg_free) struct msg request = { .type = GUEST_SET_CLOCK };
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	msg_add_u64(&request, "now_ns", now.tv_sec * UINT64_C(1000000000) + now.tv_nsec);
	if (sup->phase == PHASE_READY)
		guest_call(sup, &request, SET_TIMEOUT_MS, NULL);
}

/* The timer never expires. The kernel cancels it when the clock is set or the host wakes. */
static void arm(int timer)
{
	const struct itimerspec never = { .it_value.tv_sec = INT64_MAX };

	timerfd_settime(timer, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL);
}

static void on_jump(evutil_socket_t fd, short what, void *context)
{
	if (what & EV_READ)
		arm(fd);
	set_guest_clock(context);
}

void clock_keep_in_sync(struct supervisor *sup)
{
	int timer = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);

	arm(timer);
	event_add(event_new(sup->loop, timer, EV_READ | EV_PERSIST, on_jump, sup), NULL);
	evsignal_add(evsignal_new(sup->loop, SIGCONT, on_jump, sup), NULL);
	set_guest_clock(sup);
}
