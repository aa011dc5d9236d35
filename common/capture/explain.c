/* Says what a file that is no capture seems to be. */
#include "capture/internal.h"

#include <ctype.h>

static const struct {
	const char *magic, *explanation;
} foreign[] = {
	{ "7z\xbc\xaf", "This is a 7-Zip archive. Unpack it first." },
	{ "Rar!", "This is a RAR archive. Unpack it first." },
	{ "2ELIFREP", "This is a big-endian perf.data, which cannot be read." },
};

static const char *explain_foreign(const uint8_t *bytes, size_t len)
{
	for (size_t i = 0; i < COUNT_OF(foreign); i++)
		if (input_has_magic(bytes, len, foreign[i].magic))
			return foreign[i].explanation;
	return NULL;
}

bool capture_is_foreign(const uint8_t *bytes, size_t len)
{
	return explain_foreign(bytes, len);
}

static bool holds(const uint8_t *bytes, size_t len, const char *text)
{
	return memmem(bytes, len, text, strlen(text));
}

/* AutoFDO text starts with a count on a line of its own, and then "first-last:count". */
static bool is_autofdo(const uint8_t *bytes, size_t len)
{
	char text[CAPTURE_PROBE_BYTES + 1] = { 0 };
	const char *s = memcpy(text, bytes, MIN(len, CAPTURE_PROBE_BYTES));

	if (starts_with(s, "//"))
		s += strcspn(s, "\n") + (strchr(s, '\n') != NULL);
	size_t digits = strspn(s, "0123456789");

	if (!digits || s[digits] != '\n')
		return false;
	s += digits + 1;
	s += strspn(s, "0123456789abcdef");
	return *s == '-' && s[1 + strspn(s + 1, "0123456789abcdef")] == ':';
}

static const char *explain_text(const uint8_t *bytes, size_t len)
{
	size_t hex = 0, printed = 0;

	for (size_t i = 0; i < len; i++) {
		if (!isprint(bytes[i]) && !isspace(bytes[i]))
			return NULL;
		hex += isxdigit(bytes[i]) != 0;
		printed += isgraph(bytes[i]) != 0;
	}
	if (is_autofdo(bytes, len))
		return "This is AutoFDO text, such as simpleperf inject writes: a profile, not "
		       "trace. Use the recording that it was made from.";
	if (holds(bytes, len, "[snapshot]") || holds(bytes, len, "[device]"))
		return "This is one ini file of a snapshot. Name the snapshot's folder.";
	if (printed >= 8 && hex * 10 >= printed * 6)
		return "This looks like a hex dump in ASCII. Turn it into bytes (xxd -r -p), and "
		       "read those with --raw.";
	return "This is text, not a capture.";
}

const char *capture_explain(const uint8_t *bytes, size_t len)
{
	if (!len)
		return "It is empty.";
	len = MIN(len, CAPTURE_PROBE_BYTES);
	if (explain_foreign(bytes, len))
		return explain_foreign(bytes, len);
	if (input_has_magic(bytes, len, "\177ELF"))
		return "This is an ELF file: a program, not its trace. Give it to the decoder with "
		       "--image or --symfs.";
	if (input_has_magic(bytes, len, "PK\3\4"))
		return "This is a zip archive that cannot be read.";
	if (input_has_magic(bytes, len, "PERFFILE"))
		return "This is a perf.data from before perf had hardware trace.";
	if (*bytes >= 0xc4 && *bytes <= 0xc6 && holds(bytes, MIN(len, 64), "type"))
		return "This is a stream that an armtrace tool wrote, not a capture. trace-fmt shows "
		       "it, and chunks go on to cs-idmap | cs-decode.";
	if (len < 8 && !memcmp(bytes, "PERFILE2", len))
		return "It ends inside what would be the magic of a perf.data.";
	const char *text = explain_text(bytes, len);

	return text ? text
		    : "It is no perf.data, snapshot or archive. If it is a raw buffer, say which "
		      "protocol: cs-split --raw FILE | cs-idmap --unit NAME, or spe-decode --raw.";
}
