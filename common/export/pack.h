/*
 * A pack: an archive of captures and the files that their rows need, laid out so that it decodes
 * on any host with no options.
 */
#ifndef EXPORT_PACK_H
#define EXPORT_PACK_H
#include "image/symbols/program.h"
#include "table/table.h"

struct pack;

/* Writes to `fd`, whose `name` is for messages. */
struct pack *pack_new(struct programs *programs, int fd, const char *name);
void pack_free(struct pack *p);

/* Adds a file, or the folder that is one capture. */
int pack_add_capture(struct pack *p, const char *path, struct error *err);
/* Adds the files that the rows need, and learns from `capture` rows. */
void pack_add_rows(struct pack *p, struct table *t);
/* Forgets which programs the section had. */
void pack_end_section(struct pack *p);

/* Ends the archive. `list` gets a line for each member, and then for each file that is missing. */
int pack_finish(struct pack *p, struct buf *list, struct error *err);
#endif
