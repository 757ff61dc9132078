#include "renderer.h"

#include <d3d9.h>

static IDirect3D9Ex *library;
static IDirect3DDevice9Ex *device;

static void start(const struct picture *picture)
{
    D3DPRESENT_PARAMETERS parameters = {
        .BackBufferWidth = picture->width,
        .BackBufferHeight = picture->height,
        .BackBufferFormat = D3DFMT_X8R8G8B8,
        .BackBufferCount = picture->buffers - 1,
        .SwapEffect = D3DSWAPEFFECT_DISCARD,
        .Windowed = TRUE,
        .PresentationInterval =
            picture->vsync ? D3DPRESENT_INTERVAL_ONE : D3DPRESENT_INTERVAL_IMMEDIATE,
    };
    MUST(Direct3DCreate9Ex(D3D_SDK_VERSION, &library));
    MUST(IDirect3D9Ex_CreateDeviceEx(library, D3DADAPTER_DEFAULT, D3DDEVTYPE_HAL, picture->window,
                                     D3DCREATE_HARDWARE_VERTEXPROCESSING, &parameters, NULL,
                                     &device));
    if (picture->latency)
        MUST(IDirect3DDevice9Ex_SetMaximumFrameLatency(device, picture->latency));
}

static void draw(const struct picture *picture, float grey)
{
    (void)picture;
    MUST(IDirect3DDevice9Ex_Clear(device, 0, NULL, D3DCLEAR_TARGET,
                                  D3DCOLOR_COLORVALUE(grey, grey, grey, 1), 1, 0));
    MUST(IDirect3DDevice9Ex_Present(device, NULL, NULL, NULL, NULL));
}

static void stop(void)
{
    IDirect3DDevice9Ex_Release(device);
    IDirect3D9Ex_Release(library);
}

const struct renderer direct3d9 = {start, draw, stop};
