/* The tables of summary.sql. */
#include "store/layout.h"

const Layout summary_layouts[] = {
#define Row Overview
    {LAYOUT_OF("overview", summary.overview),
     0,
     {{PLAIN(TIME, start_ns)},
      {DURATION},
      {PLAIN(AMOUNT, busy_ns)},
      {PLAIN(AMOUNT, overlap_ns)},
      {LINK(verdict, texts)}}},
#undef Row
    {0},
};
