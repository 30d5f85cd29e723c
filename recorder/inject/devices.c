#include "inject/devices.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "inject/vendor.h"

#define CONTEXT_KEYS ((uint64_t)1 << 40) /* apart from the keys of API names */

static uint32_t attribute(CUdevice device, CUdevice_attribute which)
{
    int value = 0;
    if (vendor.device_attribute)
        vendor.device_attribute(&value, which, device);
    return (uint32_t)value;
}

/* The whole number that starts one of the device's PCI files, or 0. */
static uint64_t read_pci_number(CUdevice device, const char *name)
{
    char path[128], text[32] = "";
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%04x:%02x:%02x.0/%s",
             attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
             attribute(device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
             attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID), name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    return length > 0 ? strtoull(text, NULL, 10) : 0;
}

/* The highest speed, since an idle link slows down. PCIe 3 to 5 code 128 bits in 130. */
static uint64_t link_bytes_per_s(CUdevice device)
{
    uint64_t gigatransfers = read_pci_number(device, "max_link_speed");
    uint64_t lanes = read_pci_number(device, "current_link_width");
    return gigatransfers >= 8 && lanes <= 32 ? gigatransfers * lanes * (1000000000 / 8) / 130 * 128
                                             : 0;
}

void devices_declare(Thread *thread, void *context, uint32_t context_id)
{
    SpoolDevice record = {.context = context_id};
    if (!thread_lacks(thread, CONTEXT_KEYS | context_id) ||
        vendor.cuptiGetDeviceId(context, &record.ordinal) != CUPTI_SUCCESS)
        return;
    CUdevice device = (CUdevice)record.ordinal;
    record.sm_count = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    record.threads_per_sm = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    record.blocks_per_sm = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
    record.registers_per_sm =
        attribute(device, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
    record.shared_bytes_per_sm =
        attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
    record.copy_engines = attribute(device, CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT);
    record.link_bytes_per_s = link_bytes_per_s(device);
    if (vendor.device_name)
        vendor.device_name(record.name, sizeof record.name, device);
    CUuuid uuid;
    if (vendor.device_uuid && vendor.device_uuid(&uuid, device) == CUDA_SUCCESS)
        record.identity = hash_bytes(&uuid, sizeof uuid);
    spool_write(&thread->lane, SPOOL_DEVICE, &record, sizeof record, NULL, 0);
}
