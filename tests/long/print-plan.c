/* print-plan FILE: what vmrun makes of user-data, as JSON. Nothing in it is run. */
#include <jansson.h>
#include <stdio.h>

#include "cloud-init/config/userdata.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/record/record.h"
#include "common/wire/userdata.h"

/* Any field may repeat, so each becomes a list of its values. */
static json_t *steps_of(const struct buf *body)
{
	json_t *steps = json_array();
	json_t *step = NULL;

	for (size_t at = 0; at < body->len; at += strlen(body->data + at) + 1) {
		const char *field = body->data + at;
		AUTO_FREE char *key = xstrndup(field, strcspn(field, "="));

		if (str_eq(key, "step")) {
			step = json_object();
			json_array_append_new(steps, step);
		}
		if (!json_object_get(step, key))
			json_object_set_new(step, key, json_array());
		json_array_append_new(json_object_get(step, key),
				      record_string(field + strlen(key) + 1));
	}
	return steps;
}

int main(int argc, char **argv)
{
	AUTO(userdata_free) struct userdata userdata = { 0 };
	AUTO(json_decref_ptr) json_t *plan = NULL;
	AUTO(buf_free) struct buf text = { 0 };
	struct err err = { .text = "usage: print-plan FILE" };

	if (argc != 2 || file_read(argv[1], USERDATA_BYTES_MAX, &text, &err) < 0 ||
	    userdata_parse(argv[1], buf_str(&text), text.len, &userdata, &err) < 0) {
		fprintf(stderr, "%s\n", err.text);
		return 1;
	}
	plan = json_pack("{s:o, s:o}", "packages", record_strings(&userdata.packages), "steps",
			 steps_of(&userdata.request.body));
	return json_dumpf(plan, stdout, 0) < 0 || puts("") < 0;
}
