#include "base/progress.h"

void (*progress_listener)(const char *what, uint64_t done, uint64_t total);
