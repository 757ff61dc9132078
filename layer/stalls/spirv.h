/* Finds a name for a shader's code. Plain functions, which trust no word of it. */
#ifndef PS_STALLS_SPIRV_H
#define PS_STALLS_SPIRV_H

#include <presentscope/compiles.h>

/*
 * Its source file's name without the folder, which is where DXVK and vkd3d-proton put their names
 * too. Or else its stage and its hash, as in "frag_0123456789abcdef". Code that is not SPIR-V is
 * hashed as well. `size` is in bytes, and the code need not be aligned.
 */
struct ps_shader_name ps_name_of_code(const void *code, size_t size);

#endif
