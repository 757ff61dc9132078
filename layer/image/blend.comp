#version 450
/* Lays a picture over the scene, both in the swapchain's own bits. blender.h has the rules. */

layout(local_size_x = 128) in;

layout(std430, binding = 0) readonly buffer Picture { uvec2 picture[]; };
layout(std430, binding = 1) buffer Scene { uvec2 scene[]; };

/* struct ps_veil, and then the length of both buffers. */
layout(push_constant) uniform Veil {
    vec4 over_black, over_white, white;
    uvec4 shift, bits;
    uvec2 key;
    uint pixel_bits, is_float;
    uint count;
};

uint veiled(uint code, int channel)
{
    float largest = float((1u << bits[channel]) - 1u);
    float value = is_float != 0u ? unpackHalf2x16(code).x : float(code) / largest;
    /* What is negative or no number counts as black. */
    float share = is_float != 0u && code > 0x7c00u ? 0.0 : min(value / white[channel], 1.0);
    float seen = mix(over_black[channel], over_white[channel], share);
    return is_float != 0u ? packHalf2x16(vec2(seen, 0.0)) : uint(seen * largest + 0.5);
}

/* Eight bytes hold one, two or four pixels, and no channel lies across two words. */
void main()
{
    uint index = gl_GlobalInvocationID.x;
    if (index >= count)
        return;

    uvec2 ours = picture[index], behind = scene[index];
    for (int first = 0; first < 64; first += int(pixel_bits)) {
        if (pixel_bits == 64u ? ours != key
                              : bitfieldExtract(ours[first / 32], first % 32, int(pixel_bits)) != key.x)
            continue;
        for (int channel = 0; channel < 3; channel++) {
            int at = first + int(shift[channel]), width = int(bits[channel]);
            uint code = veiled(bitfieldExtract(behind[at / 32], at % 32, width), channel);
            ours[at / 32] = bitfieldInsert(ours[at / 32], code, at % 32, width);
        }
    }
    scene[index] = ours;
}
