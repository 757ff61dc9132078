/* Exported by an app that carries its own, incompatible cJSON. Nobody else may call them. */
#include <stdio.h>
#include <stdlib.h>

#define FORBID(name)                                                                               \
    void name(void);                                                                               \
    void name(void)                                                                                \
    {                                                                                              \
        fputs("the app's own " #name " was called\n", stderr);                                     \
        abort();                                                                                   \
    }

FORBID(cJSON_AddBoolToObject)
FORBID(cJSON_AddItemToObject)
FORBID(cJSON_AddItemToObjectCS)
FORBID(cJSON_AddNumberToObject)
FORBID(cJSON_AddRawToObject)
FORBID(cJSON_AddStringToObject)
FORBID(cJSON_CreateNumber)
FORBID(cJSON_CreateObject)
FORBID(cJSON_CreateRaw)
FORBID(cJSON_CreateString)
FORBID(cJSON_Delete)
FORBID(cJSON_InitHooks)
FORBID(cJSON_Print)
FORBID(cJSON_PrintBuffered)
FORBID(cJSON_PrintPreallocated)
FORBID(cJSON_PrintUnformatted)
