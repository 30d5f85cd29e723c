/* Records for a spool that no CUDA program wrote. */
#ifndef SUPPORT_SPOOLS_H
#define SUPPORT_SPOOLS_H

#include "spool/writer.h"

/* A launch that is made now, and its kernel. */
void spools_write_launch(SpoolLane *lane, uint32_t correlation);

#endif
