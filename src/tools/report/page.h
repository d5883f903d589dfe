/* The HTML around a report's content. */
#ifndef CLIFT_TOOLS_REPORT_PAGE_H
#define CLIFT_TOOLS_REPORT_PAGE_H

#include <jansson.h>
#include <stdio.h>

#include "clift/status.h"

/** The caller checks the stream for a failed write. */
CLIFT_NODISCARD clift_status clift_write_page(const json_t *content, FILE *file, clift_error *err);

#endif
