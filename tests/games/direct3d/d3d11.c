#include "renderer.h"

#include <d3d11.h>

static ID3D11Device *device;
static ID3D11DeviceContext *context;
static IDXGISwapChain *swapchain;
static ID3D11RenderTargetView *view;
static ID3D11Texture2D *buffer, *copy;

static void set_latency(UINT frames)
{
    IDXGIDevice1 *dxgi;
    MUST(ID3D11Device_QueryInterface(device, &IID_IDXGIDevice1, (void **)&dxgi));
    MUST(IDXGIDevice1_SetMaximumFrameLatency(dxgi, frames));
    IDXGIDevice1_Release(dxgi);
}

static void start(const struct picture *picture)
{
    DXGI_SWAP_CHAIN_DESC description = {
        .BufferDesc = {picture->width, picture->height, .Format = DXGI_FORMAT_R8G8B8A8_UNORM},
        .SampleDesc.Count = 1,
        .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
        .BufferCount = picture->buffers,
        .OutputWindow = picture->window,
        .Windowed = TRUE,
    };
    MUST(D3D11CreateDeviceAndSwapChain(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0,
                                       D3D11_SDK_VERSION, &description, &swapchain, &device, NULL,
                                       &context));
    if (picture->latency)
        set_latency(picture->latency);
    MUST(IDXGISwapChain_GetBuffer(swapchain, 0, &IID_ID3D11Texture2D, (void **)&buffer));
    MUST(ID3D11Device_CreateRenderTargetView(device, (ID3D11Resource *)buffer, NULL, &view));

    D3D11_TEXTURE2D_DESC readable;
    ID3D11Texture2D_GetDesc(buffer, &readable);
    readable.Usage = D3D11_USAGE_STAGING;
    readable.BindFlags = 0;
    readable.CPUAccessFlags = D3D11_CPU_ACCESS_READ;
    MUST(ID3D11Device_CreateTexture2D(device, &readable, NULL, &copy));
}

static void read_back(void)
{
    D3D11_MAPPED_SUBRESOURCE mapped;
    ID3D11DeviceContext_CopyResource(context, (ID3D11Resource *)copy, (ID3D11Resource *)buffer);
    MUST(ID3D11DeviceContext_Map(context, (ID3D11Resource *)copy, 0, D3D11_MAP_READ, 0, &mapped));
    ID3D11DeviceContext_Unmap(context, (ID3D11Resource *)copy, 0);
}

static void draw(const struct picture *picture, float grey)
{
    const float colour[] = {grey, grey, grey, 1};
    ID3D11DeviceContext_ClearRenderTargetView(context, view, colour);
    if (picture->reads_back)
        read_back();
    MUST(IDXGISwapChain_Present(swapchain, picture->vsync, 0));
}

static void stop(void)
{
    ID3D11RenderTargetView_Release(view);
    ID3D11Texture2D_Release(copy);
    ID3D11Texture2D_Release(buffer);
    IDXGISwapChain_Release(swapchain);
    ID3D11DeviceContext_Release(context);
    ID3D11Device_Release(device);
}

const struct renderer direct3d11 = {start, draw, stop};
