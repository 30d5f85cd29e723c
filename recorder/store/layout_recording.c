/* The tables of schema.sql. */
#include "store/layout.h"
#include "trace/labels.h"

const Layout recording_layouts[] = {
#define Row Info
    {LAYOUT_OF("info", infos),
     LAYOUT_REVISED,
     {{LABEL(source, source_labels)},
      {PLAIN(U32, has)},
      {LINK(program, texts)},
      {LINK(spool, texts)},
      {PLAIN(U32, cut_short)},
      {PLAIN(U32, analysed)},
      {PLAIN(I64, lost_records)},
      {PLAIN(I64, origin_ns)},
      {PLAIN(TIME, call_cost_ns)}}},
#undef Row
#define Row const char *
    {LAYOUT_OF("texts", texts), 0, {{.name = "text", .type = COLUMN_TEXT}}},
#undef Row
#define Row Note
    {LAYOUT_OF("note_rows", notes), 0, {{LINK(text, texts)}}},
#undef Row
#define Row Process
    {LAYOUT_OF("process_rows", processes),
     LAYOUT_REVISED,
     {{PLAIN(U32, pid)}, {LINK(name, texts)}, {LINK(framework, texts)}}},
#undef Row
#define Row Setting
    {LAYOUT_OF("setting_rows", settings),
     0,
     {{LINK(process, processes)}, {LINK(name, texts)}, {LINK(value, texts)}}},
#undef Row
#define Row Device
    {LAYOUT_OF("device_rows", devices),
     LAYOUT_REVISED,
     {{LINK(process, processes)},
      {PLAIN(U32, ordinal)},
      {PLAIN(U32, gpu)},
      {LINK(name, texts)},
      {PLAIN(U32, sm_count)},
      {PLAIN(U32, threads_per_sm)},
      {PLAIN(U32, blocks_per_sm)},
      {PLAIN(U32, registers_per_sm)},
      {PLAIN(U32, shared_bytes_per_sm)},
      {PLAIN(U32, copy_engines)},
      {PLAIN(I64, link_bytes_per_s)}}},
#undef Row
#define Row Thread
    {LAYOUT_OF("thread_rows", threads),
     LAYOUT_REVISED,
     {{LINK(process, processes)}, {LINK(name, texts)}, {PLAIN(I64, tid)}}},
#undef Row
#define Row Stream
    {LAYOUT_OF("stream_rows", streams),
     LAYOUT_REVISED,
     {{LINK(device, devices)},
      {PLAIN(U32, context)},
      {PLAIN(U32, number)},
      {LABEL(kind, stream_kind_labels)},
      {PLAIN(I32, priority)},
      {LINK(name, texts)}}},
#undef Row
#define Row Frame
    {LAYOUT_OF("frame_rows", frames),
     LAYOUT_BULK,
     {{LINK(function, texts)},
      {LINK(file, texts)},
      {PLAIN(U32, line)},
      {LINK(module, texts)},
      {LINK(caller, frames)}}},
#undef Row
#define Row Site
    {LAYOUT_OF("site_rows", sites),
     0,
     {{LABEL(kind, site_kind_labels)},
      {LINK(file, texts)},
      {PLAIN(U32, line)},
      {LINK(function, texts)},
      {LINK(library, texts)},
      {PLAIN(U32, line_hash)}}},
#undef Row
#define Row Stack
    {LAYOUT_OF("stack_rows", stacks),
     LAYOUT_BULK | LAYOUT_REVISED,
     {{LINK(frame, frames)}, {LINK(site, sites)}}},
#undef Row
#define Row Access
    {LAYOUT_OF("access_rows", accesses),
     LAYOUT_BULK,
     {{LABEL(kind, access_kind_labels)},
      {LABEL(memory, memory_kind_labels)},
      {PLAIN(I64, address)},
      {PLAIN(I64, width_bytes)},
      {PLAIN(I64, height)},
      {PLAIN(I64, depth)},
      {PLAIN(I64, pitch_bytes)},
      {PLAIN(I64, slice_pitch_bytes)},
      {PLAIN(U32, parameter)}}},
#undef Row
#define Row CallForm
    {LAYOUT_OF("call_forms", call_forms),
     LAYOUT_BULK,
     {{LINK(name, texts)},
      {LABEL(kind, call_kind_labels)},
      {PLAIN(U32, flags)},
      {LINK(thread, threads)},
      {LINK(stream, streams)},
      {LINK(stack, stacks)},
      {PLAIN(U32, event)},
      {PLAIN(U32, result)},
      {LINK(result_name, texts)},
      {PLAIN(U32, repeats)},
      {LINK(first_access, accesses)},
      {PLAIN(U32, access_count)}}},
#undef Row
#define Row Call
    {LAYOUT_OF("call_rows", calls),
     LAYOUT_BULK,
     {{PLAIN(TIME, start_ns)}, {DURATION}, {LINK(form, call_forms)}}},
#undef Row
#define Row OpForm
    {LAYOUT_OF("op_forms", op_forms),
     LAYOUT_BULK,
     {{LABEL(kind, op_kind_labels)},
      {LINK(name, texts)},
      {LINK(stream, streams)},
      {LINK(thread, threads)},
      {PLAIN(I64, bytes)},
      {LABEL(direction, direction_labels)},
      {LABEL(src_memory, memory_kind_labels)},
      {LABEL(dst_memory, memory_kind_labels)},
      {PLAIN(U32, migration)},
      {PLAIN(I64, address)},
      {PLAIN(U32, channel)},
      {PLAIN(I64, graph_node)},
      {FIELD("grid_x", U32, grid[0])},
      {FIELD("grid_y", U32, grid[1])},
      {FIELD("grid_z", U32, grid[2])},
      {FIELD("block_x", U32, block[0])},
      {FIELD("block_y", U32, block[1])},
      {FIELD("block_z", U32, block[2])},
      {PLAIN(U32, registers)},
      {PLAIN(U32, shared_bytes)}}},
#undef Row
#define Row Op
    {LAYOUT_OF("op_rows", ops),
     LAYOUT_BULK,
     {{PLAIN(TIME, start_ns)}, {DURATION}, {LINK(form, op_forms)}, {LINK(call, calls)}}},
#undef Row
#define Row GraphEdge
    {LAYOUT_OF("graph_edge_rows", graph_edges),
     LAYOUT_BULK,
     {{LINK(process, processes)}, {FIELD("from_node", I64, from)}, {FIELD("to_node", I64, to)}}},
#undef Row
#define Row Range
    {LAYOUT_OF("range_rows", ranges),
     LAYOUT_BULK,
     {{PLAIN(TIME, start_ns)},
      {DURATION},
      {LABEL(kind, range_kind_labels)},
      {LINK(name, texts)},
      {LINK(thread, threads)}}},
#undef Row
#define Row Fault
    {LAYOUT_OF("fault_rows", faults),
     LAYOUT_BULK,
     {{PLAIN(TIME, start_ns)},
      {DURATION},
      {PLAIN(I64, address)},
      {LINK(process, processes)},
      {PLAIN(U32, on_gpu)}}},
#undef Row
#define Row Observation
    {LAYOUT_OF("observation_rows", observations),
     LAYOUT_BULK,
     {{LABEL(kind, observation_kind_labels)},
      {PLAIN(TIME, time_ns)},
      {PLAIN(I64, address)},
      {LINK(call, calls)},
      {LINK(seen_by, calls)},
      {LINK(variable, texts)},
      {PLAIN(U32, variable_bytes)}}},
#undef Row
    {0},
};
