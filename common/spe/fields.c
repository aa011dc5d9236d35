#include "spe/fields.h"

#include "base/text.h"
#include "spe/packet.h"
#include "table/schema.h"

static bool is_indexed(const char *name, const char *prefix)
{
	uint64_t index;

	return !strncmp(name, prefix, strlen(prefix)) &&
	       text_to_u64(name + strlen(prefix), &index) && index < SPE_INDICES;
}

bool spe_fields_know(const char *name)
{
	return schema_field(schema_type("spe"), name) || is_indexed(name, "counter") ||
	       is_indexed(name, "address");
}

/* The schema lists the fields that trace-sym adds after those of the decoder. */
static bool is_added_later(const char *name)
{
	const struct schema_type *spe = schema_type("spe");

	return schema_field(spe, name) && !streq(name, "period") &&
	       schema_rank(spe, name) > schema_rank(spe, "data_image");
}

void spe_fields_add(struct spe_fields *fields, const char *name)
{
	/* Generated code is named by its process. */
	static const char *const code[] = { "dso", "build_id", "off", "image", "pid", NULL };
	static const char *const data[] = { "data_dso", "data_build_id", "data_off", "data_image",
					    NULL };

	keyset_intern(&fields->names, name);
	if (!is_added_later(name))
		return;
	for (const char *const *from = strncmp(name, "data_", 5) ? code : data; *from; from++)
		keyset_intern(&fields->names, *from);
}
