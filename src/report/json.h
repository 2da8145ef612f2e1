/* The report as JSON. Fields may be added, but never renamed or removed. */
#pragma once

#include <jansson.h>

#include "report/report.h"

json_t *report_document(const struct report *report);
/* Prints the document, and frees it. */
void report_print_json(json_t *document, FILE *out);
