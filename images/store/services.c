#include "images/store/services.h"

#include "common/base/alloc.h"
#include "common/base/str.h"

void service_free(struct service *service)
{
	free(service->name);
	free(service->run);
	free(service->ready);
}

void services_set(struct services *services, const struct service *service)
{
	size_t at = 0;

	while (at < services->len && !str_eq(services->items[at].name, service->name))
		at++;
	if (at < services->len)
		service_free(&services->items[at]);
	else
		services->items = xreallocarray(services->items, ++services->len, sizeof(*service));
	services->items[at] = (struct service){
		.name = xstrdup(service->name),
		.run = xstrdup(service->run),
		.ready = xstrdup(service->ready),
		.timeout_ms = service->timeout_ms,
	};
}

void services_set_all(struct services *services, const struct services *more)
{
	for (size_t i = 0; i < more->len; i++)
		services_set(services, &more->items[i]);
}

json_t *services_to_json(const struct services *services)
{
	json_t *list = json_array();

	for (size_t i = 0; i < services->len; i++) {
		const struct service *service = &services->items[i];

		json_array_append_new(list,
				      json_pack("{ss ss ss sI}", "name", service->name, "run",
						service->run, "ready", service->ready, "timeout_ms",
						(json_int_t)service->timeout_ms));
	}
	return list;
}

bool services_from_json(const json_t *list, struct services *out)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *item = json_array_get(list, i);
		AUTO(service_free)
		struct service service = {
			.name = record_get_string(item, "name"),
			.run = record_get_string(item, "run"),
			.ready = record_get_string(item, "ready"),
			.timeout_ms = json_integer_value(json_object_get(item, "timeout_ms")),
		};

		if (!service.name || !service.run || !service.ready)
			return false;
		services_set(out, &service);
	}
	return true;
}

void services_free(struct services *services)
{
	for (size_t i = 0; i < services->len; i++)
		service_free(&services->items[i]);
	free(services->items);
	*services = (struct services){ 0 };
}
