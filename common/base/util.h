/* Small definitions that every module uses. */
#ifndef BASE_UTIL_H
#define BASE_UTIL_H
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || SIZE_MAX != UINT64_MAX
#error "armtrace needs a 64-bit, little-endian host"
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF_LIKE(format_arg) __attribute__((format(printf, format_arg, (format_arg) + 1)))
#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
/* Hides where a variable's value came from, for the few places where that misleads the compiler. */
#define OPAQUE(variable) __asm__("" : "+r"(variable))

/*
 * For a static function whose loops gain from vector instructions that not every x86 has: it is
 * compiled for both, and chosen at load time. On Arm, NEON is always there. Sanitizers cannot run
 * that early.
 */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
	!defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)
#define WIDE_LOOPS __attribute__((target_clones("avx2", "default")))
#else
#define WIDE_LOOPS
#endif

/* A time, offset or address that is not known. In a stream it is an absent field. */
#define UNKNOWN UINT64_MAX

static inline bool streq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *s, const char *prefix)
{
	return strncmp(s, prefix, strlen(prefix)) == 0;
}

/* Bits high:low of a word, as the Arm manuals write them. */
static inline uint64_t bits(uint64_t word, unsigned high, unsigned low)
{
	return (word >> low) & (UINT64_MAX >> (63 - (high - low)));
}

/* Unaligned little-endian loads, for bytes whose bounds were checked already. */
static inline uint16_t load16(const void *p)
{
	uint16_t v;

	memcpy(&v, p, sizeof(v));
	return v;
}

static inline uint32_t load32(const void *p)
{
	uint32_t v;

	memcpy(&v, p, sizeof(v));
	return v;
}

static inline uint64_t load64(const void *p)
{
	uint64_t v;

	memcpy(&v, p, sizeof(v));
	return v;
}
#endif
