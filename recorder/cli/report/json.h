/* Parts of the JSON report that the comparison writes too. */
#ifndef CLI_REPORT_JSON_H
#define CLI_REPORT_JSON_H

#include "base/json.h"
#include "cli/report/report.h"

/* An array of findings. */
void report_json_findings(Json *json, const char *key, const Report *report, const FindingIds *ids);

/* The span, the busy time, the overlap and the savings, as members of the open object. */
void report_json_times(Json *json, const Report *report);

#endif
