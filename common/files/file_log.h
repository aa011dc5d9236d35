/*
 * Lists the files that a tool looks for, found or not, so that `armtrace --resume` can tell when a
 * kept result is stale. It does nothing unless FILE_LOG_VARIABLE holds an open descriptor's number.
 * An entry is three strings that end in NUL: "file" or "pattern", the path, and its stamp.
 */
#ifndef FILES_FILE_LOG_H
#define FILES_FILE_LOG_H

#define FILE_LOG_VARIABLE "ARMTRACE_FILE_LOG"

/* Call these before the file is opened, or the glob(3) pattern expanded. */
void file_log_path(const char *path);
void file_log_pattern(const char *pattern);
/* The same as a pattern for all that the folder holds. */
void file_log_folder(const char *folder);

/* Text that changes when the file does, or the pattern's matches do. The caller frees it. */
char *file_log_path_stamp(const char *path);
char *file_log_pattern_stamp(const char *pattern);
#endif
