/* Phrases that the report and the comparison share. */
#ifndef CLI_REPORT_WORDING_H
#define CLI_REPORT_WORDING_H

#include "base/text.h"
#include "base/units.h"
#include "trace/trace.h"

/* "pipeline.cu:41 in step(), through cuBLAS", or as much of it as is known. */
void wording_add_place(Text *text, const Trace *trace, Id site, TextId api);

/* "saves 24.1 ms", "may save 3.00 ms", "hazard" or "possible hazard". */
void wording_add_worth(Text *text, const Finding *finding);

/* The saving to show: its own or, if other mistakes hide most of that, its share of the whole. */
int64_t wording_saving_ns(const Finding *finding);

/* The longer of two times over the shorter: "4.0x", "1.12x". */
Quantity wording_factor(int64_t first_ns, int64_t second_ns);

/* The name of a total's operations, shortened if they are functions. */
void wording_add_total(Text *text, const Trace *trace, const Total *total);

#endif
