/* Reads the MD5 sums of source files, which libdw passes over. See DWARF 5, section 6.2.4. */
#include "base/cursor.h"
#include "image/symbols/dwarf_units_internal.h"

#include <dwarf.h>

static uint64_t take_uleb(struct cursor *c)
{
	uint64_t value = 0;

	for (unsigned shift = 0;; shift += 7) {
		uint8_t byte = cursor_u8(c);

		value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
		if (byte < 0x80)
			return value;
	}
}

/* Steps over a value. One of a form that has no place here ends the header. */
static void skip_value(struct cursor *c, uint64_t form, size_t offset_size)
{
	static const uint8_t sizes[] = {
		[DW_FORM_data1] = 1, [DW_FORM_data2] = 2,	   [DW_FORM_data4] = 4,
		[DW_FORM_data8] = 8, [DW_FORM_data16] = MD5_BYTES, [DW_FORM_strx1] = 1,
		[DW_FORM_strx2] = 2, [DW_FORM_strx3] = 3,	   [DW_FORM_strx4] = 4,
	};

	if (form == DW_FORM_string)
		cursor_string(c);
	else if (form == DW_FORM_line_strp || form == DW_FORM_strp || form == DW_FORM_strp_sup ||
		 form == DW_FORM_GNU_strp_alt)
		cursor_take(c, offset_size);
	else if (form == DW_FORM_udata || form == DW_FORM_strx)
		take_uleb(c);
	else if (form == DW_FORM_block)
		cursor_take(c, take_uleb(c));
	else
		cursor_take(c, form < COUNT_OF(sizes) && sizes[form] ? sizes[form] : UINT64_MAX);
}

/* Reads the list of folders or of files, and leaves a checksum or NULL for each in the unit. */
static void read_entries(struct cursor *c, size_t offset_size, struct compile_unit *unit)
{
	static const uint8_t none[MD5_BYTES];
	uint64_t contents[UINT8_MAX], forms[UINT8_MAX];
	unsigned fields = cursor_u8(c);

	for (unsigned i = 0; i < fields; i++) {
		contents[i] = take_uleb(c);
		forms[i] = take_uleb(c);
	}
	unit->checksums.len = 0;
	for (uint64_t left = take_uleb(c); left && fields && !c->overrun; left--) {
		const uint8_t *sum = NULL;

		for (unsigned i = 0; i < fields; i++)
			if (contents[i] == DW_LNCT_MD5 && forms[i] == DW_FORM_data16)
				sum = cursor_take(c, MD5_BYTES);
			else
				skip_value(c, forms[i], offset_size);
		/* GNU as writes zeros for a file that it was given no sum for. */
		VEC_PUSH(&unit->checksums, sum && memcmp(sum, none, MD5_BYTES) != 0 ? sum : NULL);
	}
}

static void read_header(struct dwarf_units *units, struct compile_unit *unit)
{
	struct elf_section s;
	Dwarf_Attribute attribute;
	Dwarf_Word start;

	if (dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &start) ||
	    (!elf_section_named(units->file.elf, ".debug_line", &s) &&
	     !elf_section_named(units->file.elf, ".zdebug_line", &s)))
		return;
	/* libdw has read the section already, and undone any compression. */
	const Elf_Data *data = elf_section_data(&s);
	struct cursor c = cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0);

	cursor_take(&c, start);
	size_t offset_size = cursor_u32(&c) == UINT32_MAX ? 8 : 4;

	cursor_take(&c, offset_size == 8 ? 8 : 0);
	if (cursor_u16(&c) != 5)
		return;
	cursor_take(&c, 2); /* address_size, segment_selector_size */
	struct cursor header = cursor_slice(&c, cursor_uint(&c, offset_size));

	cursor_take(&header, 5); /* minimum_instruction_length to line_range */
	cursor_take(&header, cursor_u8(&header) - UINT64_C(1)); /* standard_opcode_lengths */
	read_entries(&header, offset_size, unit);
	read_entries(&header, offset_size, unit);
}

const uint8_t *dwarf_units_checksum(struct dwarf_units *units, struct compile_unit *unit,
				    size_t file)
{
	if (!unit->has_checksums)
		read_header(units, unit);
	unit->has_checksums = true;
	return file < unit->checksums.len ? unit->checksums.at[file] : NULL;
}
