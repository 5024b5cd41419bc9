/* A recipe's `services`. */
#pragma once

#include "common/yaml/doc.h"
#include "images/store/services.h"

#define RECIPE_SERVICES_MAX 16
#define SERVICE_TIMEOUT_DEFAULT "2m"

int recipe_services_parse(const struct node *map, struct services *out, struct err *err);
