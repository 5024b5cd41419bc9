/* How each kind of setting checks a value: see parse() in struct setting_kind. */
#pragma once

#include "vmrun/task/settings/keys.h"

int value_parse_file(struct setting *value, struct err *err);
int value_parse_image(struct setting *value, struct err *err);
int value_parse_environment(struct setting *value, struct err *err);
int value_parse_agent(struct setting *value, struct err *err);
int value_parse_count(struct setting *value, struct err *err);
int value_parse_size(struct setting *value, struct err *err);
int value_parse_duration(struct setting *value, struct err *err);
int value_parse_accel(struct setting *value, struct err *err);
int value_parse_machine(struct setting *value, struct err *err);
int value_parse_share(struct setting *value, struct err *err);
int value_parse_bool(struct setting *value, struct err *err);
int value_parse_glob(struct setting *value, struct err *err);
int value_parse_env(struct setting *value, struct err *err);
int value_parse_allow(struct setting *value, struct err *err);
int value_parse_host_port(struct setting *value, struct err *err);
int value_parse_address_range(struct setting *value, struct err *err);
int value_parse_secret(struct setting *value, struct err *err);
int value_parse_word(struct setting *value, struct err *err);
int value_parse_limit(struct setting *value, struct err *err);
