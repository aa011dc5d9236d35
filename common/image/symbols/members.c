/* Names the member or element of a global variable that lies at some place, from its DWARF type. */
#include "base/bisect.h"
#include "image/symbols/dwarf_units_internal.h"

#include <dwarf.h>

enum { NESTING_MAX = 32 };

static uint64_t number_of(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? otherwise
										     : number;
}

/* Without typedefs and qualifiers. */
static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
	       !dwarf_peel_type(type, type);
}

static uint64_t size_of(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) ? 0 : size;
}

static uint64_t address_of(Dwarf_Die *variable)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Addr address;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &ops, &count) ||
	    count != 1)
		return UNKNOWN;
	if (ops->atom == DW_OP_addr)
		return ops->number;
	bool is_indexed = ops->atom == DW_OP_addrx || ops->atom == DW_OP_GNU_addr_index;

	return is_indexed && !dwarf_getlocation_attr(&location, ops, &indexed) &&
			       !dwarf_formaddr(&indexed, &address)
		       ? address
		       : UNKNOWN;
}

static void index_variables(struct dwarf_units *units, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		uint64_t address = tag == DW_TAG_variable ? address_of(&die) : UNKNOWN;

		if (address != UNKNOWN)
			VEC_PUSH(&units->variables, ((struct dwarf_variable){ address, die }));
		if (depth < NESTING_MAX && (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
					    tag == DW_TAG_lexical_block))
			index_variables(units, &die, depth + 1);
	}
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const struct dwarf_variable *)a)->address,
		       ((const struct dwarf_variable *)b)->address);
}

static Dwarf_Die *find_variable(struct program *p, uint64_t address)
{
	struct dwarf_units *units = dwarf_units_of(p);

	if (!units)
		return NULL;
	if (!units->has_variables) {
		VEC_EACH(unit, &units->list) {
			dwarf_units_function(p, unit, 0); /* This joins a unit that is split. */
			index_variables(units, &unit->functions_die, 0);
		}
		VEC_SORT(&units->variables, by_address);
		units->has_variables = true;
	}
	size_t at = VEC_BISECT(v, &units->variables, v->address < address);

	return at < units->variables.len && units->variables.at[at].address == address
		       ? &units->variables.at[at].die
		       : NULL;
}

/* These two step from `type` into the part at `*skip`, and make that an offset into the part. */

static bool enter_element(Dwarf_Die *type, uint64_t *skip, struct buf *name)
{
	Dwarf_Die element, range;
	uint64_t counts[NESTING_MAX], size;
	size_t dimensions = 0;

	if (!type_of(type, &element) || !(size = size_of(&element)))
		return false;
	for (int end = dwarf_child(type, &range); !end && dimensions < NESTING_MAX;
	     end = dwarf_siblingof(&range, &range))
		counts[dimensions++] =
			number_of(&range, DW_AT_count, number_of(&range, DW_AT_upper_bound, 0) + 1);
	for (size_t i = 0; i < dimensions; i++) {
		uint64_t stride = size;

		for (size_t inner = i + 1; inner < dimensions; inner++)
			stride *= counts[inner];
		if (!stride)
			return false;
		buf_printf(name, "[%" PRIu64 "]", *skip / stride);
		*skip %= stride;
	}
	*type = element;
	return true;
}

static bool enter_member(Dwarf_Die *type, uint64_t *skip, struct buf *name)
{
	Dwarf_Die member, inner;

	for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
		uint64_t start = number_of(&member, DW_AT_data_member_location, UNKNOWN);
		bool is_member = dwarf_tag(&member) == DW_TAG_member;

		if ((!is_member && dwarf_tag(&member) != DW_TAG_inheritance) || start > *skip ||
		    dwarf_hasattr(&member, DW_AT_bit_size) || !type_of(&member, &inner) ||
		    *skip - start >= size_of(&inner))
			continue;
		if (is_member && dwarf_diename(&member))
			buf_printf(name, ".%s", dwarf_diename(&member));
		*skip -= start;
		*type = inner;
		return true;
	}
	return false;
}

/* It stops at a union and at bit fields, as the address does not tell which member was meant. */
void program_add_member(struct program *p, const struct program_symbol *variable, uint64_t skip,
			struct buf *name)
{
	LIBDW_CALLS;
	Dwarf_Die *die = find_variable(p, variable->address), type;
	bool goes_on = die && type_of(die, &type);

	buf_puts(name, variable->name);
	for (int depth = 0; goes_on && depth < NESTING_MAX; depth++) {
		int tag = dwarf_tag(&type);

		if (tag == DW_TAG_array_type)
			goes_on = enter_element(&type, &skip, name);
		else
			goes_on = (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
				  enter_member(&type, &skip, name);
	}
	if (skip)
		buf_printf(name, "+0x%" PRIx64, skip);
}
