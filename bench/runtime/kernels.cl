// The three examples in OpenCL C, for PoCL.

kernel void vecadd(global const float *a, global const float *b, global float *c, uint n) {
  size_t i = get_global_id(0);
  if (i < n)
    c[i] = a[i] + b[i];
}

kernel void reduce(global const float *in, global float *sums, uint n) {
  local float partial[256];
  uint thread = get_local_id(0);
  float sum = 0;
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
    sum += in[i];
  partial[thread] = sum;
  for (uint active = 128; active; active /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (thread < active)
      partial[thread] += partial[thread + active];
  }
  if (thread == 0)
    sums[get_group_id(0)] = partial[0];
}

kernel void matmul(global const float *a, global const float *b, global float *c, uint m, uint n,
                   uint k) {
  local float a_tile[16][16], b_tile[16][16];
  uint x = get_local_id(0), y = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (uint depth = 0; depth < k; depth += 16) {
    a_tile[y][x] = row < m && depth + x < k ? a[(size_t)row * k + depth + x] : 0;
    b_tile[y][x] = depth + y < k && col < n ? b[(size_t)(depth + y) * n + col] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = 0; i < 16; i++)
      sum += a_tile[y][i] * b_tile[i][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m && col < n)
    c[(size_t)row * n + col] = sum;
}
