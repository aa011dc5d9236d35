#include "image/search/image.h"

#include "base/bisect.h"
#include "image/search/kernel.h"

/*
 * objcopy gives a debug file new offsets. Linkers put each segment at the first offset that suits
 * its address, so the old ones can be worked out.
 */
static void restore_offsets(segment_list *segments)
{
	bool were_changed = false;
	uint64_t next = 0;

	VEC_EACH(s, segments)
		were_changed |= s->exec && s->file_size < s->memory_size;
	if (!were_changed)
		return;
	VEC_EACH(s, segments) {
		s->off = s->file_off = next + (s->address - next) % MAX(s->align, 1);
		s->file_size = s->memory_size;
		s->zeros_off = next = s->off + s->memory_size;
	}
}

bool image_view(struct finder *f, const struct image *image, struct blob *b, struct file_view *view)
{
	const struct elf_facts *facts = elf_facts(&f->blobs, b);
	uint64_t base = 0;

	if (image->kind == DSO_MODULE
		    ? facts->type != ET_REL
		    : image->kind == DSO_KERNEL &&
			      (base = elf_symbol_value(&f->blobs, b,
						       dso_kernel_symbol(image->dso))) == UNKNOWN)
		return false;
	*view = (struct file_view){ .blob = b, .by_segments = image->kind == DSO_MODULE };
	if (image->kind == DSO_MODULE)
		module_segments(&f->blobs, b, &view->segments);
	else
		elf_segments(&f->blobs, b, &view->segments);
	if (image->kind == DSO_KERNEL)
		kernel_rebase(view, base);
	else if (facts->debug_only)
		restore_offsets(&view->segments);
	return true;
}

void image_free(struct image *image)
{
	file_view_free(&image->code);
	file_view_free(&image->debug_only);
	VEC_FREE(&image->patches);
	free(image->explanation);
	*image = (struct image){ .dso = image->dso,
				 .build_id = image->build_id,
				 .hint = image->hint };
}

const char *image_build_id(struct finder *f, const struct image *image)
{
	const char *own = image->code.blob && !image->from_kcore
				  ? elf_facts(&f->blobs, image->code.blob)->build_id
				  : NULL;

	return own ? finder_keep(f, own) : image->build_id;
}

bool image_has_code(const struct image *image, uint64_t off, uint64_t *first, uint64_t *last)
{
	uint64_t size = image->code.blob ? image->code.blob->size : 0;

	if (!image->code.by_segments) {
		*first = off < size ? 0 : size;
		*last = off < size ? size - 1 : UINT64_MAX;
		return off < size;
	}
	*first = 0;
	*last = UINT64_MAX;
	VEC_EACH(s, &image->code.segments) {
		uint64_t len = s->file_off < size ? MIN(s->file_size, size - s->file_off) : 0;

		if (!len)
			continue;
		if (off < s->off) {
			*last = MIN(*last, s->off - 1);
		} else if (off - s->off >= len) {
			*first = MAX(*first, s->off + len);
		} else {
			*first = s->off;
			*last = s->off + len - 1;
			return true;
		}
	}
	return false;
}

static void apply_patches(const patch_list *patches, uint64_t off, uint8_t *bytes, size_t len)
{
	size_t low = VEC_BISECT(patch, patches, patch->off + 4 <= off);

	for (; low < patches->len && patches->at[low].off < off + len; low++)
		for (unsigned i = 0; i < 4; i++)
			if (patches->at[low].off + i - off < len)
				bytes[patches->at[low].off + i - off] =
					(uint8_t)(patches->at[low].word >> 8 * i);
}

size_t image_read(struct finder *f, struct image *image, uint64_t off, void *to, size_t len)
{
	const struct segment *s;
	size_t done = 0, got = 1;

	if (!image->code.blob)
		return 0;
	if (!image->code.by_segments)
		return blob_read(&f->blobs, image->code.blob, off, to, len);
	if (image->kind == DSO_MODULE && !image->from_kcore && !image->is_linked)
		kernel_link_module(f, image);
	image->is_linked = true;
	for (; done < len && got && (s = segments_find(&image->code.segments, off + done));
	     done += got) {
		uint64_t into = off + done - s->off;

		got = blob_read(&f->blobs, image->code.blob, s->file_off + into, (char *)to + done,
				(size_t)MIN(len - done, s->file_size - into));
	}
	apply_patches(&image->patches, off, to, done);
	return done;
}
