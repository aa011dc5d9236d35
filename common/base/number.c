#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

void number_add_float(struct buf *out, double f)
{
	char text[NUMBER_ROOM];

	if (isnan(f)) {
		buf_puts(out, "nan");
		return;
	}
	for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, f);
		if (strtod(text, NULL) == f)
			break;
	}
	buf_puts(out, text);
	if (isfinite(f) && !strpbrk(text, ".e"))
		buf_puts(out, ".0");
}
