#include "support/spools.h"

enum { API_KEY = 1, KERNEL_KEY, FORM_KEY };

void spools_write_launch(SpoolLane *lane, uint32_t correlation)
{
    static const char api[] = "cudaLaunchKernel", kernel[] = "_Z4stepv";
    const SpoolStreamId stream = {1, 7};
    if (!lane->chunk) {
        spool_write(lane, SPOOL_TEXT, &(SpoolText){.key = API_KEY}, sizeof(SpoolText), api,
                    sizeof api);
        spool_write(lane, SPOOL_TEXT, &(SpoolText){.key = KERNEL_KEY}, sizeof(SpoolText), kernel,
                    sizeof kernel);
        SpoolOpForm form = {.key = FORM_KEY, .name = KERNEL_KEY, .stream = stream};
        spool_write(lane, SPOOL_OP_FORM, &form, sizeof form, NULL, 0);
    }
    int64_t now_ns = spool_now_ns();
    SpoolCall call = {.start_ns = now_ns,
                      .end_ns = now_ns + 1,
                      .stream = stream,
                      .name = API_KEY,
                      .correlation = correlation,
                      .kind = CALL_LAUNCH};
    SpoolOp op = {
        .start_ns = now_ns + 2, .end_ns = now_ns + 3, .form = FORM_KEY, .correlation = correlation};
    spool_write(lane, SPOOL_CALL, &call, sizeof call, NULL, 0);
    spool_write(lane, SPOOL_OP, &op, sizeof op, NULL, 0);
}
