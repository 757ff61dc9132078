/* A Windows game at its barest. tests/games/README.md describes its switches and its output. */
#include "renderer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_PRESSES 1024

static int argument_count;
static char **arguments;

/* The frames in which each press was read. */
static long presses[MOST_PRESSES], press_count, frame;
static BOOL is_quitting;

static const char *text_of(const char *name)
{
    size_t length = strlen(name);
    for (int i = argument_count - 1; i > 0; i--) {
        if (strncmp(arguments[i], name, length) == 0 && arguments[i][length] == '=')
            return arguments[i] + length + 1;
    }
    return NULL;
}

static double number_of(const char *name, double preset)
{
    return text_of(name) ? strtod(text_of(name), NULL) : preset;
}

void must(HRESULT result, const char *call)
{
    if (FAILED(result)) {
        fprintf(stderr, "%s failed: %#lx\n", call, result);
        exit(1);
    }
}

static long long now_ns(void)
{
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return count.QuadPart * (1000000000 / frequency.QuadPart);
}

static void compute(double ms)
{
    long long end_ns = now_ns() + (long long)(ms * 1e6);
    while (now_ns() < end_ns)
        YieldProcessor();
}

static LRESULT CALLBACK on_message(HWND window, UINT message, WPARAM word, LPARAM details)
{
    BOOL is_new_key = message == WM_KEYDOWN && !(HIWORD(details) & KF_REPEAT);
    if (is_new_key && word == VK_ESCAPE) {
        is_quitting = TRUE;
    } else if ((is_new_key || message == WM_LBUTTONDOWN) && press_count < MOST_PRESSES) {
        presses[press_count++] = frame;
        printf("{\"type\":\"press\",\"frame\":%ld,\"read_ns\":%lld}\n", frame, now_ns());
    }
    return DefWindowProcA(window, message, word, details);
}

static HWND open_window(int width, int height)
{
    WNDCLASSA class = {.lpfnWndProc = on_message, .lpszClassName = "game"};
    RegisterClassA(&class);
    HWND window = CreateWindowA("game", "game", WS_POPUP | WS_VISIBLE, 0, 0, width, height, NULL,
                                NULL, NULL, NULL);
    SetForegroundWindow(window);
    return window;
}

static void read_input(void)
{
    MSG message;
    while (PeekMessageA(&message, NULL, 0, 0, PM_REMOVE))
        DispatchMessageA(&message);
}

static void simulate(void)
{
    double work_ms = number_of("work", 0), rest_ms = number_of("rest", 0);
    if (frame % 2)
        work_ms = number_of("odd_work", work_ms);
    if (frame == (long)number_of("hitch_at", -1)) {
        work_ms += number_of("hitch_work", 0);
        rest_ms += number_of("hitch_rest", 0);
    }
    compute(work_ms);
    if (rest_ms > 0)
        Sleep((DWORD)rest_ms);
}

/* The picture changes between dark and light with each press that is old enough. */
static BOOL is_light(void)
{
    long answered = 0, delay = (long)number_of("answer", 0);
    while (answered < press_count && presses[answered] + delay <= frame)
        answered++;
    return answered % 2;
}

static void launch(const char *command)
{
    STARTUPINFOA startup = {.cb = sizeof(startup)};
    PROCESS_INFORMATION child;
    if (!CreateProcessA(NULL, strdup(command), NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child))
        must(HRESULT_FROM_WIN32(GetLastError()), command);
    if (number_of("stay", 1))
        WaitForSingleObject(child.hProcess, INFINITE);
}

int main(int count, char **words)
{
    argument_count = count;
    arguments = words;
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    int api = (int)number_of("api", 11);
    const struct renderer *renderer = api == 9 ? &direct3d9 : api == 12 ? &direct3d12 : &direct3d11;
    struct picture picture = {
        .width = (UINT)number_of("width", 128),
        .height = (UINT)number_of("height", 128),
        .buffers = (UINT)number_of("buffers", 2),
        .vsync = (UINT)number_of("vsync", 0),
        .reads_back = (BOOL)number_of("readback", 0),
        .latency = (UINT)number_of("latency", 0),
    };
    picture.window = open_window((int)picture.width, (int)picture.height);
    renderer->start(&picture);

    for (long frames = (long)number_of("frames", 60); frame < frames && !is_quitting; frame++) {
        long long begin_ns = now_ns();
        read_input();
        simulate();
        long long draw_ns = now_ns();
        BOOL is_hitch = frame == (long)number_of("hitch_at", -1);
        picture.new_shaders = is_hitch ? (UINT)number_of("hitch_shaders", 0) : 0;
        renderer->draw(&picture, is_light() ? 0.9f : 0.1f);
        printf("{\"type\":\"frame\",\"frame\":%ld,\"begin_ns\":%lld,\"draw_ns\":%lld,"
               "\"end_ns\":%lld,\"light\":%s}\n",
               frame, begin_ns, draw_ns, now_ns(), is_light() ? "true" : "false");
        fflush(stdout);
    }
    if (text_of("launch"))
        launch(text_of("launch"));
    renderer->stop();
    DestroyWindow(picture.window);
    return 0;
}
