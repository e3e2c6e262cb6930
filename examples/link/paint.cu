// A CUDA C++ kernel that calls brighten.oxir.
//
//   nvcc -arch=sm_90 -dlto -rdc=true -ltoir paint.cu -o paint.ltoir
//   ox-translate --to-cubin --arch=sm_90 --link=paint.ltoir -o paint.cubin brighten.oxir
//   ox-run paint.cubin --block=4 --arg zeros=i32,4 --arg i8=-1

struct Colour {
  unsigned char red, green, blue;
};
struct Light {
  int level;
  double weight;
};

extern "C" __device__ Light brighten(Colour colour, signed char by);

extern "C" __global__ void paint(int *out, signed char by) {
  unsigned char i = threadIdx.x;
  Light light = brighten({200, i, (unsigned char)(130 + i)}, by);
  out[i] = light.level * 1000 + (int)light.weight;
}
