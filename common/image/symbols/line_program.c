/*
 * What libdw does not do with a line number program: it passes over the MD5 sums of source files,
 * and mixes the rows of dropped code with the rest. See DWARF 5, section 6.2.
 */
#include "base/cursor.h"
#include "image/symbols/dwarf_units_internal.h"

#include <dwarf.h>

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
		cursor_uleb(c);
	else if (form == DW_FORM_block)
		cursor_take(c, cursor_uleb(c));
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
		contents[i] = cursor_uleb(c);
		forms[i] = cursor_uleb(c);
	}
	unit->checksums.len = 0;
	for (uint64_t left = cursor_uleb(c); left && fields && !c->overrun; left--) {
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

struct line_program {
	unsigned version;
	size_t offset_size;
	unsigned opcode_base;
	const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
	struct cursor entries, opcodes;
};

static bool find_program(struct dwarf_units *units, struct compile_unit *unit,
			 struct line_program *p)
{
	struct elf_section s;
	Dwarf_Attribute attribute;
	Dwarf_Word start;

	if (dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &start) ||
	    (!elf_section_named(units->file.elf, ".debug_line", &s) &&
	     !elf_section_named(units->file.elf, ".zdebug_line", &s)))
		return false;
	/* These are the very bytes that libdw reads. */
	const Elf_Data *data = elf_section_data(&s);
	struct cursor c = cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0);

	cursor_take(&c, start);
	uint64_t length = cursor_u32(&c);

	p->offset_size = length == UINT32_MAX ? 8 : 4;
	c = cursor_slice(&c, p->offset_size == 8 ? cursor_u64(&c) : length);
	p->version = cursor_u16(&c);
	cursor_take(&c, p->version >= 5 ? 2 : 0); /* address_size, segment_selector_size */
	p->entries = cursor_slice(&c, cursor_uint(&c, p->offset_size));
	p->opcodes = c;
	cursor_take(&p->entries, p->version >= 4 ? 5 : 4); /* up to line_range */
	p->opcode_base = cursor_u8(&p->entries);
	p->operand_counts = cursor_take(&p->entries, p->opcode_base - UINT64_C(1));
	return !p->entries.overrun;
}

const uint8_t *dwarf_units_checksum(struct dwarf_units *units, struct compile_unit *unit,
				    size_t file)
{
	struct line_program p;

	if (!unit->has_checksums && find_program(units, unit, &p) && p.version == 5) {
		read_entries(&p.entries, p.offset_size, unit);
		read_entries(&p.entries, p.offset_size, unit);
	}
	unit->has_checksums = true;
	return file < unit->checksums.len ? unit->checksums.at[file] : NULL;
}

static void move_if_dropped(struct cursor operands)
{
	enum { TOP_BYTE = 0xf0 };

	if (cursor_u8(&operands) != DW_LNE_set_address ||
	    (operands.left != 4 && operands.left != 8))
		return;
	uint8_t *top = (uint8_t *)operands.at + operands.left - 1;

	if (cursor_uint(&operands, operands.left) <= 1)
		*top = TOP_BYTE;
}

void dwarf_units_move_dropped_lines(struct dwarf_units *units, struct compile_unit *unit)
{
	struct line_program p;

	if (!find_program(units, unit, &p))
		return;
	for (struct cursor *c = &p.opcodes; c->left;) {
		unsigned opcode = cursor_u8(c);

		if (!opcode)
			move_if_dropped(cursor_slice(c, cursor_uleb(c)));
		else if (opcode < p.opcode_base && opcode == DW_LNS_fixed_advance_pc)
			cursor_u16(c);
		else if (opcode < p.opcode_base)
			for (unsigned n = p.operand_counts[opcode - 1]; n; n--)
				cursor_uleb(c);
	}
}
