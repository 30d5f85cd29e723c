/* The least that tracing can cost: CUPTI makes its records of GPU work, and nothing reads them.
 * The driver loads this through CUDA_INJECTION64_PATH. */
#include <stdlib.h>

#include <cupti.h>

enum { BUFFER_BYTES = 4 * 1024 * 1024 };

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size_bytes, size_t *record_limit)
{
    *buffer = malloc(BUFFER_BYTES);
    *size_bytes = *buffer ? BUFFER_BYTES : 0;
    *record_limit = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer,
                                 size_t size_bytes, size_t used_bytes)
{
    (void)context, (void)stream, (void)size_bytes, (void)used_bytes;
    free(buffer);
}

int InitializeInjection(void);

int InitializeInjection(void)
{
    /* A floor that traced nothing would make every tracer look bad. */
    if (cuptiActivityRegisterCallbacks(give_buffer, take_buffer) != CUPTI_SUCCESS ||
        cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) != CUPTI_SUCCESS ||
        cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY) != CUPTI_SUCCESS ||
        cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMSET) != CUPTI_SUCCESS)
        abort();
    return 1;
}
