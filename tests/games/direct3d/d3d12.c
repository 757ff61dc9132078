#include "renderer.h"

#include <initguid.h>

#include <d3d12.h>
#include <dxgi1_4.h>

static ID3D12Device *device;
static ID3D12CommandQueue *queue;
static IDXGISwapChain3 *swapchain;
static ID3D12DescriptorHeap *views;
static ID3D12CommandAllocator *allocator;
static ID3D12GraphicsCommandList *list;
static ID3D12Fence *fence;
static HANDLE fence_reached;
static UINT64 frames;

static void create_swapchain(const struct picture *picture)
{
    DXGI_SWAP_CHAIN_DESC1 description = {
        .Width = picture->width,
        .Height = picture->height,
        .Format = DXGI_FORMAT_B8G8R8A8_UNORM,
        .SampleDesc.Count = 1,
        .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
        .BufferCount = picture->buffers,
        .SwapEffect = DXGI_SWAP_EFFECT_FLIP_DISCARD,
    };
    IDXGIFactory2 *factory;
    IDXGISwapChain1 *first;
    MUST(CreateDXGIFactory1(&IID_IDXGIFactory2, (void **)&factory));
    MUST(IDXGIFactory2_CreateSwapChainForHwnd(factory, (IUnknown *)queue, picture->window,
                                              &description, NULL, NULL, &first));
    MUST(IDXGISwapChain1_QueryInterface(first, &IID_IDXGISwapChain3, (void **)&swapchain));
    IDXGISwapChain1_Release(first);
    IDXGIFactory2_Release(factory);
}

static void start(const struct picture *picture)
{
    const D3D12_COMMAND_LIST_TYPE direct = D3D12_COMMAND_LIST_TYPE_DIRECT;
    D3D12_COMMAND_QUEUE_DESC queue_description = {.Type = direct};
    D3D12_DESCRIPTOR_HEAP_DESC heap = {.Type = D3D12_DESCRIPTOR_HEAP_TYPE_RTV, .NumDescriptors = 1};
    MUST(D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device, (void **)&device));
    MUST(ID3D12Device_CreateCommandQueue(device, &queue_description, &IID_ID3D12CommandQueue,
                                         (void **)&queue));
    create_swapchain(picture);
    MUST(ID3D12Device_CreateDescriptorHeap(device, &heap, &IID_ID3D12DescriptorHeap,
                                           (void **)&views));
    MUST(ID3D12Device_CreateCommandAllocator(device, direct, &IID_ID3D12CommandAllocator,
                                             (void **)&allocator));
    MUST(ID3D12Device_CreateCommandList(device, 0, direct, allocator, NULL,
                                        &IID_ID3D12GraphicsCommandList, (void **)&list));
    MUST(ID3D12GraphicsCommandList_Close(list));
    MUST(ID3D12Device_CreateFence(device, 0, 0, &IID_ID3D12Fence, (void **)&fence));
    fence_reached = CreateEventA(NULL, FALSE, FALSE, NULL);
}

static void wait_for_last_frame(void)
{
    MUST(ID3D12Fence_SetEventOnCompletion(fence, frames, fence_reached));
    WaitForSingleObject(fence_reached, INFINITE);
}

static void change_state(ID3D12Resource *buffer, D3D12_RESOURCE_STATES from,
                         D3D12_RESOURCE_STATES to)
{
    D3D12_RESOURCE_BARRIER barrier = {
        .Transition = {buffer, D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, from, to}};
    ID3D12GraphicsCommandList_ResourceBarrier(list, 1, &barrier);
}

static void draw(const struct picture *picture, float grey)
{
    const float colour[] = {grey, grey, grey, 1};
    wait_for_last_frame();
    ID3D12Resource *buffer;
    MUST(IDXGISwapChain3_GetBuffer(swapchain, IDXGISwapChain3_GetCurrentBackBufferIndex(swapchain),
                                   &IID_ID3D12Resource, (void **)&buffer));
    D3D12_CPU_DESCRIPTOR_HANDLE view;
    views->lpVtbl->GetCPUDescriptorHandleForHeapStart(views, &view);
    ID3D12Device_CreateRenderTargetView(device, buffer, NULL, view);

    MUST(ID3D12CommandAllocator_Reset(allocator));
    MUST(ID3D12GraphicsCommandList_Reset(list, allocator, NULL));
    change_state(buffer, D3D12_RESOURCE_STATE_PRESENT, D3D12_RESOURCE_STATE_RENDER_TARGET);
    ID3D12GraphicsCommandList_ClearRenderTargetView(list, view, colour, 0, NULL);
    change_state(buffer, D3D12_RESOURCE_STATE_RENDER_TARGET, D3D12_RESOURCE_STATE_PRESENT);
    MUST(ID3D12GraphicsCommandList_Close(list));
    ID3D12CommandQueue_ExecuteCommandLists(queue, 1, (ID3D12CommandList **)&list);
    MUST(IDXGISwapChain3_Present(swapchain, picture->vsync, 0));
    MUST(ID3D12CommandQueue_Signal(queue, fence, ++frames));
    ID3D12Resource_Release(buffer);
}

static void stop(void)
{
    wait_for_last_frame();
    CloseHandle(fence_reached);
    ID3D12Fence_Release(fence);
    ID3D12GraphicsCommandList_Release(list);
    ID3D12CommandAllocator_Release(allocator);
    ID3D12DescriptorHeap_Release(views);
    IDXGISwapChain3_Release(swapchain);
    ID3D12CommandQueue_Release(queue);
    ID3D12Device_Release(device);
}

const struct renderer direct3d12 = {start, draw, stop};
