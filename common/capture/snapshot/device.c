/* The ini file of one device in a snapshot: a core and its dumps, or a source and its registers. */
#include "capture/snapshot/internal.h"

static const struct source_kind {
	const char *type; /* how it starts */
	const char *protocol, *id_register;
	unsigned id_shift;
} source_kinds[] = {
	{ "ETM3", "etm3", "ETMTRACEIDR", 0 }, { "ETMv3", "etm3", "ETMTRACEIDR", 0 },
	{ "PTM", "ptm", "ETMTRACEIDR", 0 },   { "PFT", "ptm", "ETMTRACEIDR", 0 },
	{ "ETM4", "etm4", "TRCTRACEIDR", 0 }, { "ETMv4", "etm4", "TRCTRACEIDR", 0 },
	{ "ETE", "ete", "TRCTRACEIDR", 0 },   { "STM", "stm", "STMTCSR", 16 },
	{ "ITM", "itm", "ITMTCR", 16 },
};

/* The registers that bear on decoding. A debugger saves hundreds. */
static const char *const kept_registers[] = {
	"TRCCONFIGR", "TRCTRACEIDR",   "TRCIDR0",  "TRCIDR1",	  "TRCIDR2",
	"TRCIDR8",    "TRCIDR9",       "TRCIDR10", "TRCIDR11",	  "TRCIDR12",
	"TRCIDR13",   "TRCDEVARCH",    "ETMCR",	   "ETMTRACEIDR", "ETMIDR",
	"ETMCCER",    "TRCAUTHSTATUS", "STMTCSR",  "ITMTCR",
};

static bool starts_like(const char *s, const char *prefix)
{
	return strncasecmp(s, prefix, strlen(prefix)) == 0;
}

/* A key is a name, perhaps with a number or a size in parentheses. */
static const char *register_named(const char *key, struct arena *arena)
{
	const char *name = arena_copy(arena, key, strcspn(key, "( \t"));

	if (ini_same(name, "ITM_CTRL"))
		return "ITMTCR";
	for (size_t i = 0; i < COUNT_OF(kept_registers); i++)
		if (ini_same(name, kept_registers[i]))
			return kept_registers[i];
	return NULL;
}

static const struct capture_register *find_register(const struct snapshot_device *d,
						    const char *name)
{
	VEC_EACH(reg, &d->registers)
		if (streq(reg->name, name))
			return reg;
	return NULL;
}

static void default_register(struct snapshot_device *d, const char *name, uint64_t value)
{
	if (!find_register(d, name))
		VEC_PUSH(&d->registers, (struct capture_register){ name, value });
}

static int parse_source(struct snapshot_device *d, const struct source_kind *kind,
			const struct ini *ini, struct arena *arena, struct error *err)
{
	d->is_source = true;
	d->protocol = kind->protocol;
	VEC_EACH(e, &ini->entries) {
		const char *name =
			ini_same(e->section, "regs") ? register_named(e->key, arena) : NULL;
		uint64_t value;

		if (!name)
			continue;
		if (ini_number(ini, e, &value, err))
			return -1;
		default_register(d, name, value);
		if (find_register(d, name)->value != value)
			return error_set(err, "%s:%u: %s has two different values; keep one",
					 ini->name, e->line, name);
	}
	/* The first version of each architecture, as OpenCSD's reader assumes. */
	if (streq(d->protocol, "etm4"))
		default_register(d, "TRCIDR1", 0x4100f403);
	if (streq(d->protocol, "ete"))
		default_register(d, "TRCDEVARCH", 0x47705a13);
	const struct capture_register *id = find_register(d, kind->id_register);

	if (id)
		d->id = (int32_t)(id->value >> kind->id_shift & 0x7f);
	return 0;
}

/* Parses the entries of one section, from `*at` on, and steps over them. */
/* EL1 stands for EL0 too. In a word that is not known, such as P for physical, all see the dump. */
static uint8_t spaces_named(const char *word)
{
	enum { EL1N = 0x05, EL1S = 0x0a, EL2N = 0x10, EL2S = 0x20, EL3 = 0xc0 };
	static const struct {
		const char *word;
		uint8_t spaces;
	} known[] = { { "EL1N", EL1N },	      { "EL1S", EL1S },
		      { "EL1", EL1N | EL1S }, { "EL2", EL2N | EL2S },
		      { "EL2N", EL2N },	      { "EL2S", EL2S },
		      { "H", EL2N },	      { "EL3", EL3 },
		      { "N", EL1N | EL2N },   { "S", EL1S | EL2S | EL3 } };

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (ini_same(word, known[i].word))
			return known[i].spaces;
	return 0;
}

static int parse_dump(struct snapshot_device *d, const struct ini *ini, size_t *at,
		      struct error *err)
{
	const struct ini_entry *first = &ini->entries.at[*at];
	struct snapshot_dump dump = { NULL, UNKNOWN, UNKNOWN, UNKNOWN, 0 };

	for (; *at < ini->entries.len && ini->entries.at[*at].section_line == first->section_line;
	     ++*at) {
		const struct ini_entry *e = &ini->entries.at[*at];
		uint64_t *field = ini_same(e->key, "address")  ? &dump.address
				  : ini_same(e->key, "offset") ? &dump.offset
				  : ini_same(e->key, "length") ? &dump.length
							       : NULL;
		bool differs = false;

		if (!*e->value)
			continue;
		if (field) {
			uint64_t before = *field;

			if (ini_number(ini, e, field, err))
				return -1;
			differs = before != UNKNOWN && before != *field;
		} else if (ini_same(e->key, "file")) {
			differs = dump.file && !streq(dump.file, e->value);
			dump.file = e->value;
		} else if (ini_same(e->key, "space")) {
			dump.spaces = spaces_named(e->value);
		}
		if (differs)
			return error_set(err,
					 "%s:%u: [%.60s] has two different values of %s; keep one",
					 ini->name, e->line, e->section, e->key);
	}
	if (!dump.file || dump.address == UNKNOWN)
		return error_set(err, "%s:%u: [%.60s] has no %s", ini->name, first->section_line,
				 first->section, dump.file ? "address" : "file");
	if (dump.offset == UNKNOWN)
		dump.offset = 0;
	VEC_PUSH(&d->dumps, dump);
	return 0;
}

int snapshot_device_parse(struct snapshot_device *d, const struct ini *ini, struct arena *arena,
			  struct error *err)
{
	const char *class;

	*d = (struct snapshot_device){ .cpu = -1, .id = -1 };
	if (ini_get(ini, "device", "name", &d->name, err) ||
	    ini_get(ini, "device", "type", &d->type, err) ||
	    ini_get(ini, "device", "class", &class, err))
		return -1;
	if (!d->name)
		return error_set(err, "%s has no name in a [device] section", ini->name);
	if (class && ini_same(class, "core"))
		d->cpu = 0;
	d->is_source = class && ini_same(class, "trace_source");
	for (size_t i = 0; i < COUNT_OF(source_kinds) && d->type && d->cpu < 0; i++)
		if (starts_like(d->type, source_kinds[i].type))
			return parse_source(d, &source_kinds[i], ini, arena, err);
	for (size_t at = 0; at < ini->entries.len;)
		if (!starts_like(ini->entries.at[at].section, "dump"))
			at++;
		else if (parse_dump(d, ini, &at, err))
			return -1;
	return 0;
}
