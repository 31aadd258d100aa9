/* The tensor cores' instructions. Unlike those of the wmma interface their layout is documented, so
 * a softmax can be taken between two products without leaving the registers.
 *
 * A word holds two f16 neighbours of an 8 x 8 tile: lane l has row l / 4, from column l % 4 * 2. */
#pragma once

#include "cuda/kernels/common.cuh"

/* Lane l names row l % 8 of tile l / 8, which is 16 aligned bytes of shared memory. */
SV_DEVICE void load_tiles(unsigned (&tiles)[4], const __half *row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(tiles[0]), "=r"(tiles[1]), "=r"(tiles[2]), "=r"(tiles[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row)))
               : "memory");
}

SV_DEVICE void load_tiles_transposed(unsigned (&tiles)[4], const __half *row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(tiles[0]), "=r"(tiles[1]), "=r"(tiles[2]), "=r"(tiles[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row)))
               : "memory");
}

/* sums [16, 8] += a [16, 16] b', where b is [8, 16]. The tiles of a go down and then across. The
 * sums lie as words do: two of the upper tile, then two of the lower. */
SV_DEVICE void multiply_add(float (&sums)[4], const unsigned (&a)[4], unsigned b_left,
                            unsigned b_right) {
#if __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_left), "r"(b_right));
#else
#pragma unroll
  for (int side = 0; side < 2; side++)
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a[2 * side]), "r"(a[2 * side + 1]), "r"(side ? b_right : b_left));
#endif
}
