// Enough of CUDA C++ to write kernels with clang's built-ins alone, so that no toolkit is needed.
#define DEVICE __attribute__((device))
#define KERNEL extern "C" __attribute__((global)) void
#define SHARED __attribute__((shared))
#define NOINLINE __attribute__((noinline))
#define SREG(name) ((unsigned)__nvvm_read_ptx_sreg_##name())
#define TID SREG(tid_x)
#define LANE SREG(laneid)
#define BLOCK SREG(ctaid_x)
#define GLOBAL_ID (BLOCK * SREG(ntid_x) + TID)
#define AS(space, type, pointer) ((__attribute__((address_space(space))) type *)(pointer))
#define ALL 0xffffffffu
#define ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_RELAXED)

typedef unsigned u32;
typedef unsigned long long u64;

extern "C" {
DEVICE int printf(const char *, ...);
DEVICE int vprintf(const char *, const char *);
DEVICE void *malloc(unsigned long);
DEVICE void free(void *);
DEVICE void __assertfail(const char *, const char *, unsigned, const char *, unsigned long);
}
