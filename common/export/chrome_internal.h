/* The parts of a timeline: chrome.c writes the calls, and chrome_firmware.c what ITM and STM sent.
 */
#ifndef EXPORT_CHROME_INTERNAL_H
#define EXPORT_CHROME_INTERNAL_H
#include "export/stack_formats.h"

struct timeline;

/* A process or thread ID that nothing else in the timeline has. */
uint32_t timeline_spare_id(struct timeline *tl);
/* Starts an event at a time in the timeline's unit. The caller adds its other keys, and the brace.
 */
struct buf *timeline_open_event(struct timeline *tl, char phase, const char *name, uint32_t pid,
				uint32_t tid, uint64_t time);
/* `what` is process_name or thread_name. */
void timeline_name_track(struct timeline *tl, const char *what, uint32_t pid, uint32_t tid,
			 const char *name);
void timeline_add_microseconds(struct buf *text, uint64_t time);
void timeline_note_clock(struct timeline *tl, enum call_clock clock);

/* chrome_firmware.c */

struct firmware_tracks *firmware_tracks_new(struct timeline *tl, struct programs *programs);
/* Keeps the selected rows of a flow table, if it has any for these tracks. NULL selects all. */
int firmware_tracks_keep(struct firmware_tracks *f, struct table *t, const uint8_t *selected,
			 struct error *err);
/* Writes what was kept. Times count from `origin`, or from the first if that is later or UNKNOWN.
 */
int firmware_tracks_write(struct firmware_tracks *f, uint64_t origin, struct error *err);
bool firmware_tracks_are_used(const struct firmware_tracks *f);
void firmware_tracks_free(struct firmware_tracks *f);
#endif
