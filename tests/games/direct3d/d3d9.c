#include "renderer.h"

#include <d3d9.h>
#include <string.h>

#define SHADER_STEPS 400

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

/* A long ps_2_0 shader, which differs by its number. It squares c1 and adds c0, again and again. */
static void draw_with_new_shader(DWORD number)
{
    static const float corners[][4] = {{0, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}};
    const DWORD head[] = {0xffff0200, 0x05000051, 0xa00f0000, number,     0,
                          0,          0,          0x02000001, 0x800f0000, 0xa0e40001};
    const DWORD step[] = {0x04000004, 0x800f0000, 0x80e40000, 0x80e40000, 0xa0e40000};
    const DWORD tail[] = {0x02000001, 0x800f0800, 0x80e40000, 0x0000ffff};
    static char code[sizeof(head) + SHADER_STEPS * sizeof(step) + sizeof(tail)];
    IDirect3DPixelShader9 *shader;

    memcpy(code, head, sizeof(head));
    for (int i = 0; i < SHADER_STEPS; i++)
        memcpy(code + sizeof(head) + i * sizeof(step), step, sizeof(step));
    memcpy(code + sizeof(code) - sizeof(tail), tail, sizeof(tail));
    MUST(IDirect3DDevice9Ex_CreatePixelShader(device, (const DWORD *)code, &shader));
    MUST(IDirect3DDevice9Ex_SetPixelShader(device, shader));
    MUST(IDirect3DDevice9Ex_SetFVF(device, D3DFVF_XYZRHW));
    MUST(IDirect3DDevice9Ex_BeginScene(device));
    MUST(IDirect3DDevice9Ex_DrawPrimitiveUP(device, D3DPT_TRIANGLELIST, 1, corners,
                                            sizeof(*corners)));
    MUST(IDirect3DDevice9Ex_EndScene(device));
    IDirect3DPixelShader9_Release(shader);
}

static void draw(const struct picture *picture, float grey)
{
    for (DWORD i = 0; i < picture->new_shaders; i++)
        draw_with_new_shader(i);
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
