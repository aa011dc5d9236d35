/* armtrace pack: the captures and all that they need, in one archive. */
#include "recipes.h"
#include "trace_kind.h"

#include "tool/messages.h"
#include "tool/opt.h"

/* A pack must decode with no options, so it can be made of nothing that needs one. */
static void check_usage(const struct request *r)
{
	if (!r->output)
		tool_usage_error("pack needs -o FILE.tar.zst");
	if (r->stored[0])
		tool_usage_error("pack needs a capture, not a stored stream");
	if (r->raw)
		tool_usage_error("a bare buffer needs its options wherever it is decoded: use tar");
	VEC_EACH(image, &opt_images.images)
		if (strstr(*image, "@0x"))
			tool_usage_error("a pack cannot hold the address in --image %s", *image);
	for (size_t i = 0; i < MAX(r->files.len, 1); i++)
		if (!r->files.len || !can_reread(r->files.at[i]))
			tool_usage_error("pack needs a file, not a pipe");
}

void recipe_pack(struct plan *plan, const struct request *r)
{
	check_usage(r);
	words_add(ADD_WITH_IMAGES(plan, "trace-pack"), r->files.at);
	plan->decoding = DECODE_UNORDERED;
	plan->ending = ENDS_IN_FILES;
}
