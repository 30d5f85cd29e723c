#include "inject/apis.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "inject/vendor.h"

enum { ID_LIMIT = 1280 }; /* CUDA 13 numbers about 800 driver calls */

static ApiEntry entries[2][ID_LIMIT];

static bool remove_part(char *name, const char *part)
{
    char *at = strstr(name, part);
    if (at)
        memmove(at, at + strlen(part), strlen(at + strlen(part)) + 1);
    return at != NULL;
}

static ApiEntry match(bool driver, const char *full_name)
{
    char name[96];
    snprintf(name, sizeof name, "%s", full_name + strspn(full_name, "_"));
    ApiEntry entry = {.per_thread = remove_part(name, "_ptsz") || remove_part(name, "_ptds")};
    /* A driver call's version decides its parameters. We read few of the runtime's, and those have
     * had one version. */
    char *version = strstr(name, "_v");
    if (!driver && version && isdigit((unsigned char)version[2]))
        *version = '\0';
    for (const Api *api = driver ? driver_apis : runtime_apis; api->name; api++)
        if (strcmp(api->name, name) == 0)
            entry.api = api;
    return entry;
}

bool apis_enable(void *subscriber)
{
    for (int driver = 0; driver < 2; driver++) {
        CUpti_CallbackDomain domain =
            driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
        for (uint32_t id = 1; id < ID_LIMIT; id++) {
            const char *name = NULL;
            if (vendor.cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !name)
                continue;
            entries[driver][id] = match(driver, name);
            if (entries[driver][id].api &&
                !vendor_check(vendor.cuptiEnableCallback(1, subscriber, domain, id),
                              "follow CUDA calls"))
                return false;
        }
    }
    return true;
}

const ApiEntry *apis_find(bool driver, uint32_t id)
{
    return id < ID_LIMIT && entries[driver][id].api ? &entries[driver][id] : NULL;
}
