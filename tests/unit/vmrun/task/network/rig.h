/* Reads a group from settings in a scratch HOME, and checks the three messages that it fills. */
#pragma once

#include "common/base/str.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/network/host.h"

/* Every login has this in it. */
#define SECRET "s3cret"
#define BASIC "Basic bWU6czNjcmV0" /* me:s3cret */

extern struct msg policy, guest, mirrors;

int rig_setup(void **state);
int rig_teardown(void **state);

#define group_test(name) cmocka_unit_test_setup_teardown(name, rig_setup, rig_teardown)

/* Both check that SECRET is not shown. */
void read_group(const char *group);
void assert_refused(const char *group, const char *why);

/* Compares a field's values, joined with '|'. */
void assert_field(const struct msg *msg, const char *key, const char *expected);

bool allows(const char *group, const char *host, uint16_t port);

/* In expected, each "$LOCAL" stands for the origin by which the guest reaches the first mirror. */
void assert_files(const char *expected);

/* The real apt, on settings of our own. Listing its sources reaches no server. */
void set_up_apt(const char *dir, const char *sources, const char *settings);
