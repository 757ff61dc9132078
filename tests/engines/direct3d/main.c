#include "game.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_EVENTS 64

enum {
    LINUX_GETPID = 39,
    LINUX_GETTID = 186,
    LINUX_CLOCK_GETTIME = 228,
    LINUX_MONOTONIC = 1
};

ID3D11Device *device;
ID3D11DeviceContext *context;
SOCKET peer;
struct worker streamer;
int pak_size;

static struct worker worker;
static IDXGISwapChain *swapchain;
static ID3D11RenderTargetView *view;
static struct event events[MOST_EVENTS];
static int event_count, port, frames, margin, work_ms;

void must(BOOL holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "not so: %s (error %lu)\n", condition, GetLastError());
        exit(1);
    }
}

static long long call_linux(long long number, long long first, void *second)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
    return number;
}

long long now_ns(void)
{
    long long time[2] = {0};
    call_linux(LINUX_CLOCK_GETTIME, LINUX_MONOTONIC, time);
    return time[0] * 1000000000 + time[1];
}

long long thread_id(void)
{
    return call_linux(LINUX_GETTID, 0, NULL);
}

void ask(const char *request, int number)
{
    char line[32];
    MUST(send(peer, line, snprintf(line, sizeof(line), "%s %d\n", request, number), 0) > 0);
}

static DWORD WINAPI serve(void *argument)
{
    struct worker *self = argument;
    while (WaitForSingleObject(self->asked, INFINITE) == WAIT_OBJECT_0) {
        self->job(self->event);
        SetEvent(self->done);
    }
    return 0;
}

static void start_worker(struct worker *self)
{
    self->asked = CreateEventA(NULL, FALSE, FALSE, NULL);
    self->done = CreateEventA(NULL, FALSE, FALSE, NULL);
    MUST(CreateThread(NULL, 0, serve, self, 0, NULL) != NULL);
}

void submit(struct worker *self, void (*job)(struct event *event), struct event *event)
{
    self->job = job;
    self->event = event;
    SetEvent(self->asked);
}

static void read_plan(void)
{
    FILE *file = fopen("plan.txt", "r");
    MUST(file && fscanf(file, "%d %d %d %d %d", &port, &frames, &margin, &work_ms, &pak_size) == 5);
    for (struct event *event = events; event_count < MOST_EVENTS; event++, event_count++) {
        if (fscanf(file, "%d %d %d %15s %15s %15s", &event->index, &event->frame, &event->ms,
                   event->kind, event->place, event->phase) != 6)
            break;
    }
    fclose(file);
}

static void write_truth(void)
{
    FILE *file = fopen("truth.json", "w");
    MUST(file != NULL);
    for (struct event *event = events; event < events + event_count; event++) {
        fprintf(file,
                "%c{\"begin_ns\":%lld,\"end_ns\":%lld,\"tid\":%lld,\"frame_tid\":%lld,"
                "\"name\":\"%s\"}",
                event == events ? '[' : ',', event->begin_ns, event->end_ns, event->tid,
                event->frame_tid, event->name ? event->name : "");
    }
    fputs("]", file);
    fclose(file);
}

static void connect_to_peer(void)
{
    WSADATA version;
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((u_short)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    MUST(WSAStartup(MAKEWORD(2, 2), &version) == 0);
    peer = socket(AF_INET, SOCK_STREAM, 0);
    MUST(connect(peer, (struct sockaddr *)&address, sizeof(address)) == 0);
    setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, "\1\0\0", sizeof(int));
}

static void open_window(void)
{
    DXGI_SWAP_CHAIN_DESC description = {
        .BufferDesc = {64, 64, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
        .SampleDesc.Count = 1,
        .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
        .BufferCount = 2,
        .OutputWindow = CreateWindowA("static", "game", WS_POPUP | WS_VISIBLE, 0, 0, 64, 64, NULL,
                                      NULL, NULL, NULL),
        .Windowed = TRUE,
    };
    ID3D11Resource *buffer;
    MUST(!D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0,
                                        D3D11_SDK_VERSION, &description, &swapchain, &device, NULL,
                                        &context));
    MUST(!IDXGISwapChain_GetBuffer(swapchain, 0, &IID_ID3D11Resource, (void **)&buffer));
    MUST(!ID3D11Device_CreateRenderTargetView(device, buffer, NULL, &view));
    ID3D11DeviceContext_OMSetRenderTargets(context, 1, &view, NULL);
    ID3D11DeviceContext_RSSetViewports(context, 1, (&(D3D11_VIEWPORT){0, 0, 4, 4, 0, 1}));
}

NAMED static void reach(int frame, const char *phase)
{
    for (struct event *event = events; event < events + event_count; event++) {
        if (event->frame != frame || strcmp(event->phase, phase) != 0)
            continue;
        event->frame_tid = thread_id();
        if (strcmp(event->place, "worker") == 0) {
            submit(&worker, plant, event);
            WaitForSingleObject(worker.done, INFINITE);
        } else {
            plant(event);
        }
    }
}

NAMED static void simulate(void)
{
    compute(work_ms);
}

NAMED static void limit_rate(void)
{
    Sleep(10);
}

NAMED static void run_frame(int frame)
{
    for (MSG message; PeekMessageA(&message, NULL, 0, 0, PM_REMOVE);)
        DispatchMessageA(&message);
    for (int i = 0; i < event_count; i++) {
        if (abs(frame - events[i].frame) == margin)
            ask("note", (int)call_linux(LINUX_GETPID, 0, NULL));
    }
    ID3D11DeviceContext_ClearRenderTargetView(context, view, ((float[]){frame % 2, 0, 0, 1}));
    reach(frame, "early");
    simulate();
    reach(frame, "late");
    MUST(SUCCEEDED(IDXGISwapChain_Present(swapchain, 0, 0)));
    limit_rate();
}

int main(int count, char **words)
{
    if (count > 1) { /* As a child process. */
        compute(atoi(words[1]));
        return 0;
    }
    read_plan();
    connect_to_peer();
    start_worker(&worker);
    start_worker(&streamer);
    open_window();
    for (int i = 0; i < event_count; i++)
        prepare(&events[i]);
    for (int frame = 1; frame <= frames; frame++)
        run_frame(frame);
    write_truth();
    return 0;
}
