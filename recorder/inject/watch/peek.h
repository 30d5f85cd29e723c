/* Reads this process's memory through the kernel, so that a bad address cannot fault. */
#ifndef INJECT_WATCH_PEEK_H
#define INJECT_WATCH_PEEK_H

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

typedef enum { PEEK_READ, PEEK_UNMAPPED, PEEK_REFUSED } PeekResult;

/* Fills each of `into` from the same piece of `from`. Leaves errno as it was. */
static inline PeekResult peek(const struct iovec *into, const struct iovec *from, size_t count)
{
    size_t wanted_bytes = 0;
    for (size_t i = 0; i < count; i++)
        wanted_bytes += from[i].iov_len;

    int saved_errno = errno;
    ssize_t read_bytes = process_vm_readv(getpid(), into, count, from, count, 0);
    PeekResult result = read_bytes == (ssize_t)wanted_bytes  ? PEEK_READ
                        : read_bytes >= 0 || errno == EFAULT ? PEEK_UNMAPPED
                                                             : PEEK_REFUSED;
    errno = saved_errno;
    return result;
}

#endif
