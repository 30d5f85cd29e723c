/* The part of the text report that says where the time went. */
#ifndef CLI_REPORT_BREAKDOWN_H
#define CLI_REPORT_BREAKDOWN_H

#include "cli/report/report.h"
#include "cli/terminal.h"

void breakdown_print(const Terminal *terminal, const Report *report);

#endif
