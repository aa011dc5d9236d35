/*
 * The bounds of functions, from the unwinding tables that strip leaves in a file: .eh_frame (Linux
 * Standard Base Core 5.0, section 10.6) and .ARM.exidx (Arm's EHABI32, section 6).
 */
#include "base/cursor.h"
#include "image/symbols/unwind_internal.h"

#include <dwarf.h>

enum { EXIDX_ENTRY = 8, EXIDX_CANNOT_UNWIND = 1, AUGMENTATION_MAX = 16 };

/* What the entries of several functions have in common. */
struct cie {
	bool is_sound;
	bool has_data; /* each entry has augmentation data */
	uint8_t encoding, call_sites_encoding;
};

static uint64_t sign_extend(uint64_t value, unsigned width)
{
	uint64_t sign = UINT64_C(1) << (width - 1);

	return (value ^ sign) - sign;
}

/* A number in a DW_EH_PE format. One of an unknown format is an overrun. */
static uint64_t take_number(const struct unwind_table *t, struct cursor *c, uint8_t encoding)
{
	static const uint8_t sizes[8] = {
		[DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8
	};
	unsigned format = encoding & 7;
	unsigned size = format == DW_EH_PE_absptr ? t->pointer_size : sizes[format];

	if ((encoding & 0xf) == DW_EH_PE_uleb128)
		return cursor_uleb(c);
	if (!size) {
		cursor_take(c, UINT64_MAX);
		return 0;
	}
	uint64_t value = cursor_uint(c, size);

	return encoding & DW_EH_PE_signed ? sign_extend(value, 8 * size) : value;
}

static uint64_t take_pointer(const struct unwind_table *t, struct cursor *c, uint8_t encoding)
{
	uint64_t here = t->address + (uint64_t)(c->at - t->bytes);
	uint64_t value = take_number(t, c, encoding);

	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		value += value ? here : 0;
	else if (encoding & 0xf0)
		return UNKNOWN;
	return c->overrun ? UNKNOWN : t->pointer_size == 4 ? (uint32_t)value : value;
}

static struct cursor take_record(struct cursor *c)
{
	uint64_t len = cursor_u32(c);

	return cursor_slice(c, len == UINT32_MAX ? cursor_u64(c) : len);
}

static struct cie read_cie(const struct unwind_table *t, size_t at)
{
	struct cursor rest = cursor_over(t->bytes + at, t->size - at), c = take_record(&rest);
	struct cie cie = { .encoding = DW_EH_PE_absptr, .call_sites_encoding = DW_EH_PE_omit };
	uint32_t id = cursor_u32(&c);
	uint8_t version = cursor_u8(&c);

	if (id || c.overrun || !memchr(c.at, 0, MIN(c.left, AUGMENTATION_MAX)))
		return cie;
	const char *letters = cursor_string(&c);

	cursor_uleb(&c); /* the alignment of code */
	cursor_uleb(&c); /* and of data */
	if (version == 1)
		cursor_u8(&c); /* the register that holds the return address */
	else
		cursor_uleb(&c);
	cie.has_data = *letters == 'z';
	if (cie.has_data)
		cursor_uleb(&c);
	for (const char *letter = letters; cie.has_data && *letter; letter++)
		if (*letter == 'R')
			cie.encoding = cursor_u8(&c);
		else if (*letter == 'L')
			cie.call_sites_encoding = cursor_u8(&c);
		else if (*letter == 'P')
			take_number(t, &c, cursor_u8(&c));
	cie.is_sound = !c.overrun && (cie.has_data || !*letters);
	return cie;
}

/* Whether the rules for the first instruction tell of a stack frame that is there already. */
static bool starts_in_frame(struct cursor rules)
{
	while (rules.left) {
		uint8_t op = cursor_u8(&rules);

		if ((op & 0xc0) == DW_CFA_offset || op == DW_CFA_def_cfa_register)
			return true;
		if (op == DW_CFA_def_cfa)
			cursor_uleb(&rules);
		if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_offset) {
			if (cursor_uleb(&rules))
				return true;
		} else if (op != DW_CFA_nop && op != DW_CFA_GNU_window_save &&
			   op != DW_CFA_remember_state) {
			return false;
		}
	}
	return false;
}

void unwind_read_eh_frame(const struct unwind_table *t, unwind_list *to)
{
	struct cursor all = cursor_over(t->bytes, t->size), c;
	size_t cie_at = SIZE_MAX;
	struct cie cie = { 0 };

	while ((c = take_record(&all)).left) {
		size_t here = (size_t)(c.at - t->bytes);
		uint32_t back = cursor_u32(&c);

		if (!back || back > here)
			continue;
		if (here - back != cie_at)
			cie = read_cie(t, cie_at = here - back);
		struct unwind_entry entry = { .address = take_pointer(t, &c, cie.encoding) };

		entry.size = take_number(t, &c, cie.encoding);
		struct cursor data = cursor_slice(&c, cie.has_data ? cursor_uleb(&c) : 0);

		if (data.left && cie.call_sites_encoding != DW_EH_PE_omit)
			entry.call_sites = take_pointer(t, &data, cie.call_sites_encoding);
		entry.starts_in_frame = starts_in_frame(c);
		if (cie.is_sound && !c.overrun && entry.size && entry.address != UNKNOWN)
			VEC_PUSH(to, entry);
	}
}

uint64_t unwind_eh_frame_address(const struct unwind_table *header)
{
	struct cursor c = cursor_over(header->bytes, header->size);
	uint8_t version = cursor_u8(&c), encoding = cursor_u8(&c);

	cursor_take(&c, 2);
	return version == 1 ? take_pointer(header, &c, encoding) : UNKNOWN;
}

/* The table is the "language-specific data area" that GCC, clang and rustc all write. */
uint64_t unwind_landing_pad(const struct unwind_table *call_sites, uint64_t function,
			    uint64_t address)
{
	struct cursor c = cursor_over(call_sites->bytes, call_sites->size);
	uint8_t encoding = cursor_u8(&c);
	uint64_t base =
		encoding == DW_EH_PE_omit ? function : take_pointer(call_sites, &c, encoding);

	if (cursor_u8(&c) != DW_EH_PE_omit)
		cursor_uleb(&c); /* where the types are */
	encoding = cursor_u8(&c);
	for (c = cursor_slice(&c, cursor_uleb(&c)); c.left && base != UNKNOWN;) {
		uint64_t start = function + take_number(call_sites, &c, encoding);
		uint64_t size = take_number(call_sites, &c, encoding);
		uint64_t pad = take_number(call_sites, &c, encoding);

		cursor_uleb(&c); /* what it catches */
		if (address - start < size && !c.overrun)
			return pad ? base + pad : UNKNOWN;
	}
	return UNKNOWN;
}

static uint32_t exidx_address(const struct unwind_table *t, size_t at)
{
	return (uint32_t)(t->address + at + sign_extend(load32(t->bytes + at) & INT32_MAX, 31)) &
	       ~UINT32_C(1);
}

/* One entry that cannot unwind stands for any number of functions, so it gives no bounds. */
void unwind_read_exidx(const struct unwind_table *t, unwind_list *to)
{
	for (size_t at = 0; t->size - at >= EXIDX_ENTRY; at += EXIDX_ENTRY) {
		size_t next = at + EXIDX_ENTRY;
		uint32_t start = exidx_address(t, at);
		uint32_t end = t->size - next >= EXIDX_ENTRY ? exidx_address(t, next) : UINT32_MAX;

		if (load32(t->bytes + at + 4) != EXIDX_CANNOT_UNWIND && start < end)
			VEC_PUSH(to, (struct unwind_entry){ start, end - start, .is_loose = true });
	}
}
