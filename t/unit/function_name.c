/* Which symbols a function's name stands for. */
#include "expr/function_name.h"

#include "tap.h"

static const struct {
	const char *sym, *function;
	bool matches;
} cases[] = {
	{ "main", "main", true },
	{ "domain", "main", false },
	{ "main.part.0", "main", false },
	{ "memcpy@plt", "memcpy", false },
	{ "a::f(int)@plt", "a::f", false },
	{ "a::f(int, void (*)(char)) const", "a::f", true },
	{ "a::f(int)", "a::f(int)", true },
	{ "a::f(int)", "a::f(long)", false },
	{ "a::f(int)", "f", false },
	{ "f(int) [clone .isra.0]", "f", true },
	{ "f(int)::{lambda()#1}::operator()() const", "f", false },
	{ "a::operator()(int)", "a::operator()", true },
	{ "a::operator>(int)", "a::operator>", true },
	{ "operator new(unsigned long)", "new", false },
	{ "void sort<std::pair<int, int> >(int*)", "sort", true },
	{ "void sort<int>(int*)", "sort<int>", true },
	{ "void sort<int>(int*)", "sort<long>", false },
	{ "name[abi:cxx11](int)", "name", true },
	{ "(anonymous namespace)::f(int)", "f", true },
	{ "main.(*T).Run", "main.", false },
	{ "main.(*T).Run", "main.(*T).Run", true },
	{ "(int)", "", false },
	{ ")))", "f", false },
};

static bool advice_is(const char *wanted, const char *text)
{
	static const char *const met[] = { "parse(char const*, unsigned long)", "main", "pause",
					   "a::parser::run()" };
	struct name_search s = { .wanted = wanted };
	struct error err;

	for (size_t i = 0; i < COUNT_OF(met); i++)
		name_search_function(&s, met[i], strlen(met[i]));
	bool right = name_search_status(&s, &err) ? text && strstr(err.text, text) : !text;

	name_search_free(&s);
	return right;
}

int main(void)
{
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const char *sym = cases[i].sym;

		tap_ok(function_name_matches(sym, strlen(sym), cases[i].function) ==
			       cases[i].matches,
		       sym);
	}
	tap_ok(advice_is("parse", NULL), "a function that was met is no failure");
	tap_ok(advice_is("parsd", "nearest: 'parse("), "parameters do not make a name far");
	tap_ok(advice_is("run", "nearest: 'a::parser::run()'"), "a method is near its bare name");
	return tap_finish();
}
