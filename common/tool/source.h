/* The loop of every tool that reads captures. Each capture becomes a section of the stream. */
#ifndef TOOL_SOURCE_H
#define TOOL_SOURCE_H
#include "capture/capture.h"
#include "stream/capture_sink.h"
#include "tool/messages.h"
#include "tool/opt.h"
#include "tool/stage.h"

struct source_tool {
	struct capture_options capture;
	enum findings_role findings;

	/* Before any input, or NULL. Its failure goes into the stream like any other. */
	int (*start)(struct error *err);
	/* Gives the sink for a capture, or NULL on failure. */
	struct capture_sink *(*open)(struct stage *stage, const struct capture_info *info,
				     struct error *err);
	/* In place of stage_conclude after each capture, or NULL. Then the loop is silent. */
	void (*conclude)(struct stage *stage);
};

/* Reads the files, or standard input if there are none, and returns the exit status. */
int source_run(char **files, const struct source_tool *tool, void *arg);
/* The same into `stage->out`, for a tool that has the later stages in its own process. */
int source_read(char **files, const struct source_tool *tool, struct stage *stage,
		struct error *err);

#define OPT_ONE_OF_MANY(tool) \
	OPT_FLAG(0, "one-of-many", &(tool)->capture.one_of_many, \
		 "name the capture in its rows, as if other files were given too")
#endif
