/* What expressions mean, and where the bad ones are wrong. */
#include "expr/table.h"

#include "tap.h"

static const char *const values[][2] = {
	{ "1 + 2 * 3 - 8 / 3 % 5", "5" },
	{ "-7 / 2", "-3" },
	{ "-7 % 2", "-1" },
	{ "7 / 2.", "3.5f" },
	{ "1 / 0", "absent" },
	{ "1.5 % 0", "absent" },
	{ "010 + 0x10 + 0b10", "28" },
	{ "1e3 + .5", "1000.5f" },
	{ "309766.460573299s", "309766460573299" },
	{ "1.5ms + 2us + 3ns", "1502003" },
	{ "va & ~63", "18446744073709551552 hex" },
	{ "va & -64", "18446744073709551552 hex" },
	{ "dec(va & 15)", "15" },
	{ "hex(cpu)", "2 hex" },
	{ "time - 5", "95 time" },
	{ "time / 10", "10" },
	{ "bucket(time, 30)", "90 time" },
	{ "va > 1 ? cpu : 0", "2" },
	{ "va + 1", "1.84467e+19f hex" },
	{ "va * va > va", "true" },
	{ "va - va - 1", "-1 hex" },
	{ "va == -1", "false" },
	{ "9007199254740993 > 9007199254740992.0", "true" },
	{ "-1 > -1.5", "true" },
	{ "1 << 63 >> 62", "2" },
	{ "1 << 64", "0" },
	{ "-8 >> 1", "-4" },
	{ "-8 << 1", "-16" },
	{ "1 << -1", "absent" },
	{ "6 & 3 == 2", "true" },
	{ "1 | 2 ^ 3 & 1", "3" },
	{ "1 || 0 && 0", "true" },
	{ "0 ? 1 : 0 ? 2 : 3", "3" },
	{ "!~0", "false" },
	{ "true + true", "2" },
	{ "true == 1", "true" },
	{ "none == none", "false" },
	{ "none != 1", "false" },
	{ "none < 1 || none >= 1", "false" },
	{ "none !~ 'x' || none ~ ''", "false" },
	{ "!(none == 1)", "true" },
	{ "none + 1", "absent" },
	{ "has(none) || !has(cpu)", "false" },
	{ "coalesce(none, cpu)", "2" },
	{ "dso == \"/lib/\\x6cibc.so\"", "true" },
	{ "dso < '/lib/libd'", "true" },
	{ "dso == 1 || dso < 1", "false" },
	{ "dso != 1", "true" },
	{ "dso + 1", "absent" },
	{ "basename(dso)", "libc.so" },
	{ "dso ~ 'c\\.so$' && dso !~ '^lib'", "true" },
	{ "dso ~ '^(/[^/(*]+)+(\\.[0-9]{1,3})*$' && dso ~ '\\<(lib|usr/?)?\\>'", "true" },
	{ "cpu ~ '2'", "false" },
	{ "'a\\x00b' ~ 'b$'", "true" },
	{ "cpu in (1, 1 + 1)", "true" },
	{ "cpu in (none, 3)", "false" },
	{ "'mispred' in events && !('mis' in events)", "true" },
	{ "events ~ '^ret' && events !~ 'llc'", "true" },
	{ "bits(0xabcd, 11, 4)", "188" },
	{ "bits(1, 64, 0)", "absent" },
	{ "bucket(-1, 10)", "-10" },
	{ "bucket(2.6, 0.5)", "2.5f" },
	{ "bucket(1, 0)", "absent" },
	{ "pow2(1023) + pow2(0) + pow2(1.9)", "513" },
	{ "pow2(-5) + pow2(-4) + pow2(-1)", "-13" },
	{ "int(-2.7) + abs(-3)", "1" },
	{ "float(1) / 4", "0.25f" },
	{ "sum(insns) + `sum(insns)`", "14" },
};

/* The place is the length of the first part. */
static const char *const errors[][3] = {
	{ "", "", "expression ends" },
	{ "cpu == ", "", "expression ends" },
	{ "cpu ", "= 1", "write ==" },
	{ "a ", "and b", "write &&" },
	{ "a ", "b", "an operator" },
	{ "a", ", b", "an operator" },
	{ "(a", "", "expected )" },
	{ "a ? b", "", "expected :" },
	{ "1 < a ", "< 3", "do not chain" },
	{ "a == ", "'x", "never closed" },
	{ "a == ", "$b", "no meaning" },
	{ "a > 1", ",000", "an operator" },
	{ "a > ", "12k", "not a number" },
	{ "a > ", "0x", "not a number" },
	{ "a > ", "1.2.3", "not a number" },
	{ "a > ", "18446744073709551616", "64 bits" },
	{ "a > 1.", "5ns", "whole nanoseconds" },
	{ "1 + ", "avg(a)", "no such function" },
	{ "", "bits(a)", "bits(x, high, low)" },
	{ "a ~ ", "b", "pattern in quotes" },
	{ "a ~ ", "'('", "bad pattern" },
	{ "a ~ ", "'*.so'", ".* for any text" },
	{ "a ~ ", "'(a?|b)*'", "takes a character" },
	{ "a ~ ", "'\\b\\b\\b\\b\\b\\b\\b\\b\\b'", "at most 8" },
	{ "a ~ ", "'(a)\\1'", "back-references" },
	{ "a ~ ", "'c++'", "plus sign" },
	{ "a ~ ", "'((a{99}){99}){99}'", "at most 4096" },
};

static void describe(struct buf *out, struct value v, enum hint hint)
{
	if (v.kind == VALUE_ABSENT)
		buf_puts(out, "absent");
	else if (v.kind == VALUE_BOOL)
		buf_puts(out, v.u ? "true" : "false");
	else if (v.kind == VALUE_UINT)
		buf_printf(out, "%" PRIu64, v.u);
	else if (v.kind == VALUE_INT)
		buf_printf(out, "%" PRId64, v.i);
	else if (v.kind == VALUE_FLOAT)
		buf_printf(out, "%gf", v.f);
	else
		buf_add(out, v.s, v.len);
	if (hint != HINT_DEC)
		buf_printf(out, " %s", hint_word(hint));
}

static void check_value(struct table *t, const char *source, const char *expected)
{
	struct expr_list list = { 0 };
	struct expr_error err;
	struct buf got = { 0 };

	if (expr_parse(&list, source, EXPR_ONE, &err)) {
		buf_puts(&got, err.text);
	} else {
		struct expr_column column = expr_column_of_rows(list.at[0], t);

		describe(&got, expr_column_get(&column, 0), column.hint);
	}
	if (!tap_ok(streq(buf_string(&got), expected), source))
		fprintf(stderr, "# %s gives %s\n", source, buf_string(&got));
	buf_free(&got);
	expr_list_free(&list);
}

static bool refused(const char *source, struct expr_error *err)
{
	struct expr_list list = { 0 };
	int status = expr_parse(&list, source, EXPR_ONE, err);

	expr_list_free(&list);
	return status;
}

static bool too_deep(const char *open, const char *close, unsigned times)
{
	struct buf source = { 0 };
	struct expr_error err;

	for (unsigned i = 0; i < 2 * times + 1; i++)
		buf_puts(&source, i < times ? open : i == times ? "1" : close);
	bool result = refused(buf_string(&source), &err) && strstr(err.text, "256 deep");

	buf_free(&source);
	return result;
}

int main(void)
{
	static const char *const nests[][2] = { { "(", ")" },	 { "!", "" },	 { "", "+1" },
						{ "abs(", ")" }, { "1?1:", "" }, { "sum(", ")" } };
	const struct value events[] = { value_string("retired"), value_string("mispred") };
	struct table *t = table_new();
	struct expr_error err;

	table_reset(t, "spe", 1);
	table_set(t, "cpu", value_uint(2));
	table_set(t, "va", value_uint(UINT64_MAX));
	table_set(t, "time", value_uint(100));
	table_set(t, "dso", value_string("/lib/libc.so"));
	table_set(t, "events", value_array(events, COUNT_OF(events), &t->arena));
	table_set(t, "sum(insns)", value_uint(7));
	for (size_t i = 0; i < COUNT_OF(values); i++)
		check_value(t, values[i][0], values[i][1]);
	table_free(t);

	for (size_t i = 0; i < COUNT_OF(errors); i++) {
		char *source = xasprintf("%s%s", errors[i][0], errors[i][1]);

		tap_ok(refused(source, &err) && err.at == strlen(errors[i][0]) &&
			       strstr(err.text, errors[i][2]),
		       source);
		free(source);
	}
	for (size_t i = 0; i < COUNT_OF(nests); i++)
		tap_ok(!too_deep(nests[i][0], nests[i][1], EXPR_DEPTH_MAX) &&
			       too_deep(nests[i][0], nests[i][1], EXPR_DEPTH_MAX + 1) &&
			       too_deep(nests[i][0], nests[i][1], 1000000),
		       "nesting stops at the stated depth");
	return tap_finish();
}
