/* The table of recipes, whose rows are in recipes.def, and the stages that several of them use. */
#ifndef ARMTRACE_RECIPES_H
#define ARMTRACE_RECIPES_H
#include "plan.h"

#include "analysis/stat/questions.h"
#include "tool/opt.h"

#define TAKES(group) (1u << OPTIONS_##group)
#define NEEDS_FORMAT (1u << OPTION_GROUPS)   /* -f has no default */
#define READS_ANY_KIND (2u << OPTION_GROUPS) /* it has no decoder to choose */
#define NEVER_PAGED (4u << OPTION_GROUPS)
#define COUNTS_PC_SAMPLES (8u << OPTION_GROUPS)

struct recipe {
	const char *name, *operands;
	enum capture_trace needs;
	const char *formats; /* with spaces between them */
	unsigned takes;	     /* a recipe that takes OPTIONS_JOBS must set its plan's `merge` */
	const struct opt *options; /* its own, or NULL */
	const char *help;
	void (*build)(struct plan *plan, const struct request *r);
};

/* Whether its operands are two captures, as in "OLD NEW". */
static inline bool takes_pair(const struct recipe *recipe)
{
	return strchr(recipe->operands, ' ');
}

/* A row with no name ends it. */
extern const struct recipe recipes[];

#define RECIPE(name, ...) \
	extern const struct opt name##_options[]; \
	void recipe_##name(struct plan *plan, const struct request *r);
#include "recipes.def"
#undef RECIPE

/* Adds a stage that needs the traced code, with the options that say where that is. */
#define ADD_WITH_IMAGES(plan, ...) add_with_images(plan, WORD_LIST(__VA_ARGS__))
struct words *add_with_images(struct plan *plan, const char *const *command);

/* The text as a constant of an expression. */
const char *quoted(const char *text);
/* An expression for the rows whose `sym` is this function. */
const char *in_function(const char *function);

/* trace-sym, for rows that are shown one by one. */
void add_symbols(struct plan *plan);
/* trace-sym, as far as these fields need it. */
void add_names_for(struct plan *plan, const struct words *fields);

/* How many rows a table is to show, as a word. */
const char *table_rows(const struct request *r);

/* All stages of a recipe that sums rows up. */
void add_table(struct plan *plan, const struct table_query *query);
/* The same for one that ends in trace-prof, in cs-calls, or in a sum of its `function` rows. */
void add_profile(struct plan *plan, const char *format);
struct words *add_calls(struct plan *plan, const char *format);
struct words *add_function_table(struct plan *plan, const char *format, const char *keys,
				 const char *aggregates, bool has_totals);
/* Those up to and with any stage that follows the stacks. */
struct words *add_stack_stage(struct plan *plan, const char *const *command);
/* The stages before one that only counts places. */
void add_counting(struct plan *plan);

/* Whether DWT's PC samples are counted: if the weight says so, or there is nothing else. */
bool counts_pc_samples(const struct request *r);
#define HAS_INSTRUCTIONS "kind == \"range\" || insns > 0"
/* Whether the weight is one that only cs-calls can share out among the instructions. */
bool weighs_by_clock(const struct request *r);
/* For a recipe whose text is not a table: whether -f asks for rows instead. */
bool wants_rows(const struct request *r);
bool wants_pprof(const struct request *r);
#endif
