// Casts a ray through each pixel at a scene of tagged shapes, and shades the nearest hit.
#include "common.cuh"

struct Vec3 {
  float x, y, z;
};

struct Shape {
  enum : unsigned { Sphere, Plane, Disc } tag;
  union {
    struct {
      Vec3 centre;
      float radius;
    } sphere;
    struct {
      Vec3 normal;
      float offset;
    } plane;
    struct {
      Vec3 centre, normal;
      float radius;
    } disc;
  };
};

struct Hit {
  float distance;
  Vec3 normal;
};

struct MaybeHit {
  bool some;
  Hit hit;
};

__device__ float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ Vec3 scale(Vec3 a, float k) { return {a.x * k, a.y * k, a.z * k}; }
__device__ Vec3 sub(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }

__device__ MaybeHit hit_sphere(Vec3 ray, Vec3 centre, float radius) {
  float along = dot(ray, centre);
  float square = along * along - dot(centre, centre) + radius * radius;
  if (!(square > 0))
    return {};
  float distance = along - sqrtf(square);
  return {true, {distance, scale(sub(scale(ray, distance), centre), 1 / radius)}};
}

__device__ MaybeHit hit_plane(Vec3 ray, Vec3 normal, float offset) {
  float distance = offset / dot(ray, normal);
  if (!(distance > 0))
    return {};
  return {true, {distance, normal}};
}

__device__ MaybeHit hit_disc(Vec3 ray, Vec3 centre, Vec3 normal, float radius) {
  MaybeHit found = hit_plane(ray, normal, dot(centre, normal));
  if (!found.some)
    return {};
  Vec3 away = sub(scale(ray, found.hit.distance), centre);
  return dot(away, away) < radius * radius ? found : MaybeHit{};
}

__device__ MaybeHit intersect(Vec3 ray, Shape shape) {
  switch (shape.tag) {
  case Shape::Sphere:
    return hit_sphere(ray, shape.sphere.centre, shape.sphere.radius);
  case Shape::Plane:
    return hit_plane(ray, shape.plane.normal, shape.plane.offset);
  case Shape::Disc:
    return hit_disc(ray, shape.disc.centre, shape.disc.normal, shape.disc.radius);
  }
  __builtin_unreachable();
}

KERNEL(256) raycast(IN(Shape, scene), OUT(float, image), unsigned side) {
  unsigned x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  Vec3 toward = {float(x) / side - 0.5f, float(y) / side - 0.5f, 1};
  Vec3 ray = scale(toward, rsqrtf(dot(toward, toward)));
  MaybeHit nearest = {};
  for (size_t i = 0; i < scene_len; i++) {
    MaybeHit found = intersect(ray, scene[i]);
    if (found.some && (!nearest.some || found.hit.distance < nearest.hit.distance))
      nearest = found;
  }
  image[size_t(y) * side + x] = nearest.some ? fabsf(dot(nearest.hit.normal, ray)) : 0;
}
