/* The protocol and the loop, with a device that answers each chain with its count of resets. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "bridge/vhost/device.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "tests/unit/support/frontend.h"
#include "tests/unit/support/test.h"

#define CONFIG "settings"

static struct frontend frontend;
static pid_t device_pid;

struct counter {
	struct vhost_device *device;
	char resets;
};

static void on_kick(void *context, unsigned queue)
{
	struct counter *counter = context;
	struct vhost_chain chain = { 0 };
	uint16_t index;

	while (vhost_queue_pop(counter->device, queue, &chain))
		vhost_queue_push(counter->device, queue, &chain,
				 chain.readable.len == 0 &&
					 vhost_buffers_write(&chain.writable, &counter->resets, 1));
	vhost_queue_notify(counter->device, queue);
	/* For store_too_late(). */
	if (vhost_buffers_read(&chain.readable, &index, sizeof(index)))
		vhost_buffers_write(&chain.writable, &index, sizeof(index));
}

static void on_reset(void *context)
{
	((struct counter *)context)->resets++;
}

/* Leaves its error, if it has one, in a file. */
static int run_device(int listener)
{
	const struct vhost_ops ops = {
		.queue_count = 2,
		.config = CONFIG,
		.config_len = strlen(CONFIG),
		.on_kick = on_kick,
		.on_reset = on_reset,
	};
	struct event_base *base = event_base_new();
	struct counter counter = { 0 };
	struct err err;
	int status;

	signal(SIGSEGV, SIG_DFL);
	signal(SIGBUS, SIG_DFL);
	counter.device = vhost_device_new(base, listener, &ops, &counter);
	status = vhost_device_run(counter.device, &err);
	vhost_device_free(counter.device);
	event_base_free(base);
	if (status < 0)
		file_write("error", err.text, strlen(err.text), 0600, &test_err);
	return status < 0;
}

static void start(void)
{
	AUTO_FD int listener = frontend_listen("socket");

	fflush(NULL);
	device_pid = fork();
	if (device_pid == 0)
		exit(run_device(listener));
	frontend_open(&frontend, "socket", 2);
	unlink("socket");
}

static void stop(void)
{
	frontend_close(&frontend);
	assert_int_equal(spawn_wait(device_pid, &test_err), 0);
}

static void expect_failure(const char *text)
{
	AUTO(buf_free) struct buf error = { 0 };

	assert_int_equal(spawn_wait(device_pid, &test_err), 1);
	frontend_close(&frontend);
	assert_ok(file_read("error", ERR_TEXT_MAX, &error, &test_err));
	assert_contains(buf_str(&error), text);
}

static int count_resets(unsigned queue)
{
	AUTO(buf_free) struct buf answer = { 0 };

	frontend_call(&frontend, queue, &(struct frontend_buffer){ NULL, 1 }, 1, &answer);
	assert_int_equal(answer.len, 1);
	return answer.data[0];
}

static void serves_until_its_indexes_wrap(void **state)
{
	(void)state;
	start();
	for (int served = 0; served <= UINT16_MAX; served += 100) {
		for (int i = 0; i < 100; i++)
			frontend_add(&frontend, 1, &(struct frontend_buffer){ NULL, 1 }, 1);
		frontend_kick(&frontend, 1);
		for (int i = 0; i < 100; i++)
			assert_true(frontend_wait(&frontend, 1, NULL, FRONTEND_TIMEOUT_MS));
	}
	stop();
}

/*
 * Plays a guest with no barriers, whose store arrives just after the device has looked: the device
 * makes the store itself, once it has served this chain. Then waits for an interrupt.
 */
static void store_too_late(uint16_t *field, uint16_t value)
{
	struct frontend_queue *queue = &frontend.queues[0];
	uint16_t *source = &queue->avail->ring[FRONTEND_RING_SIZE + 1];

	*source = value;
	queue->desc[1] = (struct vring_desc){ (char *)source - frontend.memory, sizeof(value),
					      VRING_DESC_F_NEXT, 2 };
	queue->desc[2] = (struct vring_desc){ (char *)field - frontend.memory, sizeof(value),
					      VRING_DESC_F_WRITE, 0 };
	frontend_offer(&frontend, 0, 1);
	frontend_kick(&frontend, 0);
	assert_return_code(
		clock_wait_fd(queue->call_fd, POLLIN, clock_deadline(FRONTEND_TIMEOUT_MS)), errno);
}

static void finds_a_chain_that_came_with_no_kick(void **state)
{
	const struct frontend_queue *queue = &frontend.queues[0];

	(void)state;
	start();
	/* Only the second chain, which is descriptor 0 and empty, is to interrupt. */
	queue->avail->ring[FRONTEND_RING_SIZE] = 1;
	store_too_late(&queue->avail->idx, 2);
	assert_int_equal(queue->used->idx, 2);
	stop();
}

static void interrupts_a_guest_that_asked_too_late(void **state)
{
	const struct frontend_queue *queue = &frontend.queues[0];

	(void)state;
	start();
	queue->avail->ring[FRONTEND_RING_SIZE] = UINT16_MAX;
	store_too_late(&queue->avail->ring[FRONTEND_RING_SIZE], 0);
	assert_int_equal(queue->used->idx, 1);
	stop();
}

static void tells_a_reset_from_a_pause(void **state)
{
	(void)state;
	start();
	assert_int_equal(count_resets(0) + count_resets(1), 0);
	frontend_pause(&frontend);
	assert_int_equal(count_resets(0), 0);
	frontend_reset(&frontend);
	assert_int_equal(count_resets(1), 1);
	frontend_reset(&frontend);
	assert_int_equal(count_resets(0), 2);
	stop();
}

static void gives_its_configuration(void **state)
{
	struct vhost_config config = { .offset = 3, .len = 5 };

	(void)state;
	start();
	frontend_ask(&frontend, VHOST_USER_GET_CONFIG, &config,
		     offsetof(struct vhost_config, data) + config.len);
	assert_string_equal(config.data, "tings");
	stop();
}

static void serves_queues_during_half_a_message(void **state)
{
	const struct vhost_header header = { VHOST_USER_SET_OWNER, VHOST_USER_VERSION, 0 };

	(void)state;
	start();
	for (size_t i = 0; i < sizeof(header); i++) {
		assert_int_equal(write(frontend.sock, (const char *)&header + i, 1), 1);
		assert_int_equal(count_resets(0), 0);
	}
	frontend_pause(&frontend);
	stop();
}

static void ends_on_a_malformed_request(void **state)
{
	static const struct {
		uint32_t request;
		uint32_t len;
		uint32_t body[128];
		const char *error;
	} cases[] = {
		{ 999, 0, { 0 }, "unknown request 999" },
		{ VHOST_USER_SET_FEATURES, 4, { 0 }, "too short" },
		{ VHOST_USER_SET_FEATURES, 512, { 0 }, "too long" },
		{ VHOST_USER_SET_MEM_TABLE, 40, { UINT32_MAX }, "too short" },
		{ VHOST_USER_SET_MEM_TABLE, 40, { 1 }, "0 descriptors for 1 regions" },
		{ VHOST_USER_SET_MEM_TABLE, 8, { 0 }, "outside the guest's memory" },
		{ VHOST_USER_SET_VRING_NUM, 8, { 2, 8 }, "names queue 2" },
		{ VHOST_USER_SET_VRING_NUM, 8, { 0, 1024 }, "while it runs" },
		{ VHOST_USER_SET_VRING_KICK, 8, { 0 }, "no kick descriptor" },
		{ VHOST_USER_GET_CONFIG, 16, { UINT32_MAX, 4 }, "does not have" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		start();
		frontend_send(&frontend, cases[i].request, cases[i].body, cases[i].len, -1);
		expect_failure(cases[i].error);
	}
}

static void ends_on_a_kick_that_is_always_readable(void **state)
{
	int ends[2];

	(void)state;
	start();
	assert_return_code(pipe(ends), errno);
	close(ends[1]);
	frontend_send(&frontend, VHOST_USER_SET_VRING_KICK, &(uint64_t){ 0 }, 8, ends[0]);
	close(ends[0]);
	expect_failure("not an eventfd");
}

static void ends_on_a_malformed_chain(void **state)
{
	(void)state;
	start();
	frontend.queues[1].desc[0] = (struct vring_desc){ .len = 1, .flags = VRING_DESC_F_NEXT };
	frontend_offer(&frontend, 1, 0);
	frontend_kick(&frontend, 1);
	expect_failure("the guest corrupted queue 1: a chain loops");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(serves_until_its_indexes_wrap),
		scratch_test(finds_a_chain_that_came_with_no_kick),
		scratch_test(interrupts_a_guest_that_asked_too_late),
		scratch_test(tells_a_reset_from_a_pause),
		scratch_test(gives_its_configuration),
		scratch_test(serves_queues_during_half_a_message),
		scratch_test(ends_on_a_malformed_request),
		scratch_test(ends_on_a_kick_that_is_always_readable),
		scratch_test(ends_on_a_malformed_chain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
