/* The words of a recipe that become a program's arguments. None that passes can be an option. */
#pragma once

#include "common/base/err.h"

#define WORD_LEN_MAX 255

/* NAME, NAME:ARCH, NAME=VERSION or NAME/RELEASE. */
int word_check_package(const char *text, struct err *err);
/* [@SCOPE/]NAME[@VERSION], where VERSION can be a range or a tag. No URL and no path. */
int word_check_npm(const char *text, struct err *err);
/* USER or USER:GROUP, by name or number. */
int word_check_owner(const char *text, struct err *err);
/* NAME=VALUE. */
int word_check_variable(const char *text, struct err *err);
