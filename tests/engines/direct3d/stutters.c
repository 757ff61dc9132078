#include "game.h"

#include <d3dcompiler.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KIB 1024
#define MIB (KIB * KIB)
#define TEXTURE_WIDTH 6144
#define TEXTURE_HEIGHT 4096
#define REPEAT(event)                                                                              \
    for (long long end_ns = now_ns() + (event)->ms * 1000000LL; now_ns() < end_ns;)

static char bytes[MIB];
static void *texels;
static CRITICAL_SECTION world;
static volatile LONG is_signalled;

static HANDLE open_file(struct event *event, const char *name, DWORD access)
{
    event->name = name;
    HANDLE file =
        CreateFileA(name, access, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_ALWAYS, 0, NULL);
    MUST(file != INVALID_HANDLE_VALUE);
    return file;
}

static DWORD random_offset(void)
{
    return ((DWORD)rand() << 15 | (DWORD)rand()) % (DWORD)pak_size;
}

NAMED static DWORD WINAPI compress_save(void *argument)
{
    struct event *event = argument;
    event->tid = thread_id();
    compute(event->ms);
    return 0;
}

static void hold(struct event *event)
{
    EnterCriticalSection(&world);
    is_signalled = TRUE;
    compress_save(event);
    LeaveCriticalSection(&world);
}

static void stream(struct event *event)
{
    Sleep((DWORD)event->ms);
    is_signalled = TRUE;
}

NAMED static void plant_allocation(struct event *event)
{
    REPEAT(event)
    {
        volatile char *level = VirtualAlloc(NULL, 64 * MIB, MEM_COMMIT, PAGE_READWRITE);
        for (int i = 0; i < 64 * MIB; i += 4 * KIB)
            level[i] = 1;
        VirtualFree((void *)level, 0, MEM_RELEASE);
    }
}

NAMED static void plant_texture(struct event *event)
{
    (void)event;
    D3D11_TEXTURE2D_DESC description = {TEXTURE_WIDTH,
                                        TEXTURE_HEIGHT,
                                        .MipLevels = 1,
                                        .ArraySize = 1,
                                        .Format = DXGI_FORMAT_R8G8B8A8_UNORM,
                                        .SampleDesc.Count = 1,
                                        .BindFlags = D3D11_BIND_SHADER_RESOURCE};
    D3D11_SUBRESOURCE_DATA data = {texels, TEXTURE_WIDTH * 4, 0};
    ID3D11Texture2D *texture;
    MUST(!ID3D11Device_CreateTexture2D(device, &description, &data, &texture));
}

NAMED static void plant_shader(struct event *event)
{
    ID3D11PixelShader *shader;
    MUST(!ID3D11Device_CreatePixelShader(device, ID3D10Blob_GetBufferPointer(event->bytecode),
                                         ID3D10Blob_GetBufferSize(event->bytecode), NULL, &shader));
    ID3D11DeviceContext_PSSetShader(context, shader, NULL, 0);
    ID3D11DeviceContext_Draw(context, 3, 0);
}

NAMED static void plant_join(struct event *event)
{
    HANDLE thread = CreateThread(NULL, 0, compress_save, event, 0, NULL);
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

NAMED static void plant_lock(struct event *event)
{
    is_signalled = FALSE;
    submit(&streamer, hold, event);
    while (!is_signalled)
        Sleep(1);
    EnterCriticalSection(&world);
    LeaveCriticalSection(&world);
}

NAMED static void plant_spin(struct event *event)
{
    is_signalled = FALSE;
    submit(&streamer, stream, event);
    while (!is_signalled)
        YieldProcessor();
}

NAMED static void plant_sleep(struct event *event)
{
    Sleep((DWORD)event->ms);
}

NAMED static void plant_socket(struct event *event)
{
    ask("reply", event->ms);
    MUST(recv(peer, bytes, 1, 0) == 1);
}

NAMED static void plant_full_pipe(struct event *event)
{
    DWORD count;
    event->name = "chat.fifo";
    ask("drain", event->ms);
    MUST(WriteFile(GetStdHandle(STD_OUTPUT_HANDLE), bytes, 128 * KIB, &count, NULL));
}

NAMED static void plant_empty_pipe(struct event *event)
{
    DWORD count;
    event->name = "orders.fifo";
    ask("feed", event->ms);
    MUST(ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes, 1, &count, NULL));
}

NAMED static void plant_fsync(struct event *event)
{
    DWORD count;
    HANDLE file = open_file(event, "autosave.dat", GENERIC_WRITE);
    REPEAT(event)
    {
        MUST(WriteFile(file, bytes, MIB, &count, &(OVERLAPPED){0}) && FlushFileBuffers(file));
    }
    CloseHandle(file);
}

NAMED static void plant_logging(struct event *event)
{
    DWORD count;
    HANDLE file = open_file(event, "debug.txt", GENERIC_WRITE);
    REPEAT(event)
    {
        MUST(WriteFile(file, "an entity moved\n", 16, &count, NULL));
    }
    CloseHandle(file);
}

NAMED static void plant_cold_read(struct event *event)
{
    DWORD count;
    HANDLE file = open_file(event, "textures.pak", GENERIC_READ);
    REPEAT(event)
    {
        MUST(ReadFile(file, bytes, 16 * KIB, &count, &(OVERLAPPED){.Offset = random_offset()}));
    }
    CloseHandle(file);
}

NAMED static void plant_mapped_read(struct event *event)
{
    HANDLE file = open_file(event, "textures.pak", GENERIC_READ);
    HANDLE mapping = CreateFileMappingA(file, NULL, PAGE_READONLY, 0, 0, NULL);
    volatile char *mapped = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
    REPEAT(event)
    {
        (void)mapped[random_offset()];
    }
    UnmapViewOfFile((void *)mapped);
    CloseHandle(mapping);
    CloseHandle(file);
}

NAMED static void plant_child(struct event *event)
{
    STARTUPINFOA startup = {.cb = sizeof(startup)};
    PROCESS_INFORMATION child;
    char command[32];
    event->name = "convert.exe";
    snprintf(command, sizeof(command), "%s %d", event->name, event->ms);
    MUST(CreateProcessA(NULL, command, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, NULL, &startup,
                        &child));
    WaitForSingleObject(child.hProcess, INFINITE);
}

NAMED static void plant_compute(struct event *event)
{
    compute(event->ms);
}

static ID3DBlob *compile(const char *name, const char *profile)
{
    WCHAR path[32];
    ID3DBlob *bytecode;
    MultiByteToWideChar(CP_ACP, 0, name, -1, path, ARRAYSIZE(path));
    MUST(!D3DCompileFromFile(path, NULL, NULL, "main", profile, 0, 0, &bytecode, NULL));
    return bytecode;
}

/* The bytecode is saved, since DXVK names a shader by its hash. */
static void prepare_shader(struct event *event)
{
    char name[32];
    snprintf(name, sizeof(name), "shader%d.txt", event->index);
    event->bytecode = compile(name, "ps_4_0");
    snprintf(name, sizeof(name), "shader%d.dxbc", event->index);
    FILE *file = fopen(name, "wb");
    MUST(file && fwrite(ID3D10Blob_GetBufferPointer(event->bytecode),
                        ID3D10Blob_GetBufferSize(event->bytecode), 1, file));
    fclose(file);

    ID3DBlob *corners = compile("corners.hlsl", "vs_4_0");
    ID3D11VertexShader *shader;
    MUST(!ID3D11Device_CreateVertexShader(device, ID3D10Blob_GetBufferPointer(corners),
                                          ID3D10Blob_GetBufferSize(corners), NULL, &shader));
    ID3D11DeviceContext_VSSetShader(context, shader, NULL, 0);
    ID3D11DeviceContext_IASetPrimitiveTopology(context, D3D11_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
}

void prepare(struct event *event)
{
    if (event->index == 0)
        InitializeCriticalSection(&world);
    if (strcmp(event->kind, "shader") == 0)
        prepare_shader(event);
    if (strcmp(event->kind, "texture") == 0 && !texels) {
        size_t size = (size_t)TEXTURE_WIDTH * TEXTURE_HEIGHT * 4;
        MUST((texels = malloc(size)) != NULL);
        memset(texels, 1, size);
    }
}

NAMED void plant(struct event *event)
{
    static const struct {
        const char *name;
        void (*plant)(struct event *event);
    } kinds[] = {
        {"allocation", plant_allocation},
        {"texture", plant_texture},
        {"shader", plant_shader},
        {"join", plant_join},
        {"lock", plant_lock},
        {"spin", plant_spin},
        {"sleep", plant_sleep},
        {"socket", plant_socket},
        {"full_pipe", plant_full_pipe},
        {"empty_pipe", plant_empty_pipe},
        {"fsync", plant_fsync},
        {"logging", plant_logging},
        {"cold_read", plant_cold_read},
        {"mapped_read", plant_mapped_read},
        {"child", plant_child},
        {"compute", plant_compute},
    };
    event->tid = thread_id();
    event->begin_ns = now_ns();
    for (size_t i = 0; i < ARRAYSIZE(kinds); i++) {
        if (strcmp(event->kind, kinds[i].name) == 0)
            kinds[i].plant(event);
    }
    event->end_ns = now_ns();
}
