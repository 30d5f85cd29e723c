/* The tables of summary.sql. */
#include "store/layout.h"
#include "trace/labels.h"

const Layout summary_layouts[] = {
#define Row Overview
    {LAYOUT_OF("overview", summary.overview),
     0,
     {{PLAIN(TIME, start_ns)},
      {DURATION},
      {PLAIN(TIME, busy_ns)},
      {PLAIN(TIME, overlap_ns)},
      {PLAIN(U32, op_count)},
      {PLAIN(U32, stream_count)},
      {FIELD("limited_by", LABEL, limit), .labels = limit_labels},
      {LINK(verdict, texts)},
      {LINK(advice, texts)},
      {PLAIN(U32, step_count)},
      {LINK(step_name, texts)},
      {PLAIN(U32, step_length)},
      {PLAIN(U32, steps_overlap)}}},
#undef Row
#define Row Share
    {LAYOUT_OF("share_rows", summary.shares),
     0,
     {{FIELD("share_of", LABEL, view), .labels = view_labels},
      {LABEL(use, use_labels)},
      {LINK(finding, results.findings)},
      {PLAIN(AMOUNT, time_ns)}}},
#undef Row
#define Row Total
    {LAYOUT_OF("name_total_rows", summary.totals),
     0,
     {{LABEL(kind, op_kind_labels)},
      {LABEL(use, use_labels)},
      {LINK(name, texts)},
      {PLAIN(U32, count)},
      {PLAIN(AMOUNT, time_ns)},
      {PLAIN(AMOUNT, pageable_ns)},
      {PLAIN(I64, bytes)}}},
#undef Row
#define Row GpuLoad
    {LAYOUT_OF("gpu_load_rows", summary.gpus),
     0,
     {{LINK(device, devices)}, {PLAIN(TIME, busy_ns)}}},
#undef Row
#define Row Step
    {LAYOUT_OF("step_rows", summary.steps),
     0,
     {{PLAIN(U32, number)},
      {PLAIN(U32, is_median)},
      {PLAIN(TIME, start_ns)},
      {DURATION},
      {PLAIN(TIME, busy_ns)},
      {FIELD("kernel_ns", TIME, work_ns[USE_KERNELS])},
      {FIELD("communication_ns", TIME, work_ns[USE_COMMUNICATION])},
      {FIELD("copy_ns", TIME, work_ns[USE_COPIES])},
      {FIELD("callback_ns", TIME, work_ns[USE_CALLBACKS])},
      {LABEL(idle_use, use_labels)},
      {LINK(top_kernel, texts)}}},
#undef Row
#define Row TextLane
    {LAYOUT_OF("text_lane_rows", summary.lanes),
     0,
     {{LINK(stream, streams)},
      {PLAIN(TIME, busy_ns)},
      {LINK(cells, texts)},
      {PLAIN(U32, is_migration)}}},
#undef Row
    {0},
};
