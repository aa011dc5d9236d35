/* Until trace-sym calls table_keep_field_order. */
#include "table/table.h"
#define reorder_keep_columns table_keep_field_order
