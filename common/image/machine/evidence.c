/* Takes back a file that the samples contradict. */
#include "image/machine/internal.h"

bool machine_wants_evidence(struct machine *m, const struct machine_binary *binary)
{
	MACHINE_LOCK(m);
	const struct image *image = &m->listed.at[binary->number]->image;

	return !image->build_id && !image->from_kcore && image->kind != DSO_ANONYMOUS &&
	       image->problem != &FINDING_IMAGE_REFUTED;
}

const char *machine_learn_evidence(struct machine *m, const struct machine_binary *binary,
				   const struct evidence *e)
{
	MACHINE_LOCK(m);
	struct known_binary *b = m->listed.at[binary->number];
	uint32_t place = 0;

	finder_learn_evidence(&m->finder, e);
	if (!image_is_refuted(&m->finder, &b->image))
		return NULL;
	while (m->binaries.at[place] != b)
		place++;
	image_free(&b->image);
	b->binary.image = NULL;
	b->is_searched = false;
	machine_searched(m, place);
	return b->image.problem ? b->image.problem->code : NULL;
}
