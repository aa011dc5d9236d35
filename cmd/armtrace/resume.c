#include "resume.h"

#include "print.h"

#include "base/file.h"
#include "base/path.h"
#include "files/file_log.h"
#include "image/options.h"
#include "stream/writer.h"
#include "tool/opt.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	BLOCK_BYTES = 1 << 16,
	/* A job digests its capture, and so much of other files. The rest get only stamps. */
	DIGESTED_BYTES_MAX = 256 << 20,
	/* Where times are coarse, a file this young could change again and keep its stamp. */
	YOUNG_SECONDS = 2,
};

/* Unlike hash_bytes, it is the same in every run. It is no defence against forgery. */
static uint64_t digest(uint64_t sum, const char *bytes, size_t len)
{
	uint64_t tail = 0;
	size_t whole = len & ~(size_t)7;

	for (size_t i = 0; i < whole; i += 8)
		sum = hash_mix(sum ^ load64(bytes + i));
	memcpy(&tail, bytes + whole, len - whole);
	return hash_mix(hash_mix(sum ^ tail) + len);
}

/* UNKNOWN if it cannot be read. */
static uint64_t digest_file(const char *path)
{
	char block[BLOCK_BYTES];
	int fd = file_open_regular(path, NULL);
	uint64_t sum = 1, done = 0;
	ssize_t n;

	if (fd < 0)
		return UNKNOWN;
	for (; (n = file_read_at(fd, block, sizeof(block), done)) > 0; done += (uint64_t)n)
		sum = digest(sum, block, (size_t)n);
	close(fd);
	return n ? UNKNOWN : sum;
}

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

const char *resume_result_name(const struct pipeline *job)
{
	char *here = getcwd(NULL, 0);
	const char *question = word_printf(
		"%s\n%s\n%s\n%s\n%s", ARMTRACE_VERSION, or_empty(here), or_empty(getenv("HOME")),
		or_empty(getenv("PERF_BUILDID_DIR")), shell_pipeline(job));

	free(here);
	return word_printf("%016" PRIx64, digest(1, question, strlen(question)));
}

static uint64_t names_sum;

static int add_name(const char *path, const struct stat *st, int type, struct FTW *place)
{
	(void)st;
	(void)place;
	if (type != FTW_D && image_symdir_lists(path))
		names_sum += digest(1, path, strlen(path));
	return 0;
}

/* The stages log the binaries in a --symdir. This stamp changes when another joins them. */
static char *symdir_stamp(const char *folder)
{
	names_sum = 0;
	nftw(word_printf("%s/.", folder), add_name, 16, FTW_PHYS);
	return xasprintf("%" PRIx64, names_sum);
}

static char *stamp_of(const char *kind, const char *path)
{
	if (streq(kind, "symdir"))
		return symdir_stamp(path);
	return streq(kind, "pattern") ? file_log_pattern_stamp(path) : file_log_path_stamp(path);
}

int resume_start_log(const char *capture, struct error *err)
{
	const struct image_options *images = &opt_images;
	int log = memfd_create("file-log", 0);

	if (log < 0 || fcntl(log, F_SETFL, O_APPEND))
		return error_errno(err, "cannot make a log of files");
	setenv(FILE_LOG_VARIABLE, word_printf("%d", log), 1);

	/* The stages log what they find by searching. These are the places that they start from. */
	file_log_path(capture);
	if (streq(path_base(capture), "data"))
		file_log_path(word_printf("%.*skcore_dir", path_folder_len(capture), capture));
	if (images->symfs)
		file_log_path(images->symfs);
	if (images->kcore)
		file_log_pattern(word_printf("%s/kcore_dir/*", images->kcore));
	VEC_EACH(folder, &images->symdirs) {
		char *stamp = symdir_stamp(*folder);

		file_log_path(*folder);
		dprintf(log, "symdir%c%s%c%s%c", '\0', *folder, '\0', stamp, '\0');
		free(stamp);
	}
	return log;
}

struct record {
	struct writer *out;
	const char *capture;
	bool resuming;
	uint64_t budget; /* of bytes to digest */
};

static void write_file(struct record *record, const char *kind, const char *path,
		       const char *stamp_at_use)
{
	struct stat st;
	bool regular = streq(kind, "file") && !stat(path, &st) && S_ISREG(st.st_mode);
	bool young = regular && st.st_ctime + YOUNG_SECONDS >= time(NULL);
	uint64_t cost = !regular || streq(path, record->capture) ? 0 : (uint64_t)st.st_size;
	uint64_t sum = UNKNOWN;

	/* Without --resume the result will hardly be needed again, so a stamp is enough. */
	if (regular && (record->resuming || young) && cost <= record->budget) {
		record->budget -= cost;
		sum = digest_file(path);
	}
	char *stamp = stamp_of(kind, path);

	writer_row(record->out, "file");
	writer_set(record->out, "kind", value_string(kind));
	writer_set(record->out, "path", value_string(path));
	/* A file that changed during the job gets neither, and so never counts as unchanged. */
	if (streq(stamp, stamp_at_use)) {
		writer_set(record->out, "digest", value_known(sum));
		if (!young || sum == UNKNOWN)
			writer_set(record->out, "stamp", value_string(stamp));
	}
	free(stamp);
}

void resume_write_files(struct writer *w, int log, const char *capture, bool resuming)
{
	struct record record = { w, capture, resuming, DIGESTED_BYTES_MAX };
	size_t size = (size_t)lseek(log, 0, SEEK_END);
	char *entries = xcalloc(size + 3, 1); /* even a cut entry then has its three strings */
	struct keyset seen = { 0 };

	file_read_at(log, entries, size, 0);
	for (const char *kind = entries, *end; kind < entries + size; kind = end) {
		const char *path = kind + strlen(kind) + 1, *stamp = path + strlen(path) + 1;
		bool is_new;

		end = stamp + strlen(stamp) + 1;
		keyset_add(&seen, kind, (size_t)(end - kind), &is_new);
		if (is_new)
			write_file(&record, kind, path, stamp);
	}
	keyset_free(&seen);
	free(entries);
}

/* Jobs have most of their files in common, so each is looked at once. */
static bool is_unchanged(const char *kind, const char *path, const char *stamp, uint64_t sum)
{
	static struct keyset files;
	static VEC(struct file_now {
		char *stamp;
		bool digested;
		uint64_t sum;
	}) states;
	char *key = xasprintf("%s %s", kind, path);
	uint32_t number = keyset_add(&files, key, strlen(key), NULL);

	free(key);
	if (number == states.len)
		VEC_PUSH(&states, (struct file_now){ .stamp = stamp_of(kind, path) });
	struct file_now *now = &states.at[number];

	if (stamp && streq(stamp, now->stamp))
		return true;
	if (sum == UNKNOWN)
		return false;
	if (!now->digested)
		now->sum = digest_file(path);
	now->digested = true;
	return sum == now->sum;
}

bool resume_files_hold(struct table *t)
{
	for (uint32_t row = 0; row < t->rows; row++)
		if (!is_unchanged(or_empty(table_get_string(t, "kind", row)),
				  or_empty(table_get_string(t, "path", row)),
				  table_get_string(t, "stamp", row),
				  table_get_uint(t, "digest", row)))
			return false;
	return true;
}
