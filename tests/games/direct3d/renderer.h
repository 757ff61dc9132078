/* One version of Direct3D, drawing frames of a single colour into a window. */
#ifndef RENDERER_H
#define RENDERER_H

#define COBJMACROS
#include <windows.h>

struct picture {
    HWND window;
    UINT width, height, buffers;
    UINT vsync;
    BOOL reads_back;
    UINT new_shaders; /* to make and draw with in this frame */
    UINT latency;     /* frames that the game may lead by; 0 leaves the default */
};

struct renderer {
    void (*start)(const struct picture *picture);
    void (*draw)(const struct picture *picture, float grey);
    void (*stop)(void);
};

extern const struct renderer direct3d9, direct3d11, direct3d12;

/* Ends the program if the call failed. */
#define MUST(call) must(call, #call)
void must(HRESULT result, const char *call);

#endif
