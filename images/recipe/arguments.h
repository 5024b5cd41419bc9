/* Checks the values in a recipe that become a program's arguments. None can pass as an option. */
#pragma once

#include "common/base/err.h"

#define ARGUMENT_LEN_MAX 255

/* NAME, NAME:ARCH, NAME=VERSION or NAME/RELEASE. */
int argument_check_package(const char *text, struct err *err);
/* [@SCOPE/]NAME[@VERSION], where VERSION can be a range or a tag. No URL and no path. */
int argument_check_npm(const char *text, struct err *err);
/* USER or USER:GROUP, by name or number. */
int argument_check_owner(const char *text, struct err *err);
int argument_check_service(const char *text, struct err *err);
/* NAME=VALUE. */
int argument_check_variable(const char *text, struct err *err);
