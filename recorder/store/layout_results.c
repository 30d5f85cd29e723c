/* The tables of results.sql. */
#include "store/layout.h"

const Layout results_layouts[] = {
#define Row Outlook
    {LAYOUT_OF("outlook", results.outlook),
     0,
     {{PLAIN(AMOUNT, saving_ns)},
      {PLAIN(AMOUNT, possible_saving_ns)},
      {PLAIN(AMOUNT, replayed_span_ns)}}},
#undef Row
#define Row Wait
    {LAYOUT_OF("wait_rows", results.waits),
     LAYOUT_BULK,
     {{PLAIN(TIME, start_ns)},
      {DURATION},
      {LINK(op, ops)},
      {LINK(call, calls)},
      {FIELD("cause_id", CODE, cause), .labels = cause_labels},
      {LINK(blocker_op, ops)},
      {LINK(blocker_call, calls)},
      {LINK(finding, results.findings)}}},
#undef Row
#define Row Finding
    {LAYOUT_OF("finding_rows", results.findings),
     0,
     {{LABEL(rule, rule_labels)},
      {LABEL(confidence, confidence_labels)},
      {PLAIN(U32, count)},
      {PLAIN(AMOUNT, saving_ns)},
      {PLAIN(AMOUNT, contribution_ns)},
      {PLAIN(U32, minor)},
      {LINK(site, sites)},
      {LINK(api, texts)},
      {LINK(other_site, sites)},
      {LINK(other_api, texts)},
      {LINK(message, texts)},
      {LINK(fix, texts)},
      {LINK(worst, results.instances)}}},
#undef Row
#define Row Instance
    {LAYOUT_OF("instance_rows", results.instances),
     LAYOUT_BULK,
     {{PLAIN(TIME, start_ns)},
      {DURATION},
      {LINK(finding, results.findings)},
      {LINK(op, ops)},
      {LINK(call, calls)},
      {LINK(other_op, ops)},
      {LINK(other_call, calls)}}},
#undef Row
#define Row Holdup
    {LAYOUT_OF("holdup_rows", results.holdups),
     0,
     {{LINK(finding, results.findings)}, {LINK(stream, streams)}, {PLAIN(AMOUNT, held_ns)}}},
#undef Row
#define Row PathPiece
    {LAYOUT_OF("path_rows", results.path),
     LAYOUT_BULK,
     {{PLAIN(TIME, start_ns)},
      {DURATION},
      {PLAIN(TIME, inside_ns)},
      {LINK(op, ops)},
      {LINK(call, calls)},
      {LINK(finding, results.findings)}}},
#undef Row
    {0},
};
