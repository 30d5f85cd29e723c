/* All that a workload includes. A comment that opens with a [tag] marks the statement below it as
 * one that a finding should name; the tests read these. */
#ifndef HARNESS_H
#define HARNESS_H

#include "expected.h"
#include "lanes.h"
#include "memory.h"
#include "options.h"
#include "run.h"
#include "tally.h"

#endif
