/* The functions of a stand-in for libuv that the tests call. fake_rest.c has all the others.
 *
 * VERSION is what it claims to be. Each other macro gives it one reason to be refused.
 */
#include <stdint.h>
#include <sys/epoll.h>

#ifdef STUBS
unsigned uv_version(void) { __builtin_abort(); }
#else
unsigned uv_version(void) { return VERSION; }
#endif
const char* uv_version_string(void) { return "built-in"; }
uint64_t uv_now(const uint64_t* loop) { return loop[9]; }
int uv_loop_init(void) { return epoll_create1(EPOLL_CLOEXEC) < 0; }

#ifdef UNKNOWN
int uv_from_the_future(void) { return 1; }
#endif

/* Shorter than a jump on x86-64, where it needs the padding that follows it. */
#if defined(NO_ROOM) && defined(__x86_64__)
__asm__(".text; .p2align 4; .globl uv_stop; .type uv_stop, @function; uv_stop: ret; .size uv_stop, 1\n"
        "a_static_function: xor %eax, %eax; ret");
#elif defined(NO_ROOM)
__asm__(".text; .globl uv_stop; .type uv_stop, @function; uv_stop: hint 34; .size uv_stop, 4; ret");
#elif defined(ALIAS)
unsigned uv_stop(void) __attribute__((alias("uv_version")));
#else
void uv_stop(void) {}
#endif

#ifdef HIDDEN
__attribute__((visibility("hidden")))
#endif
int uv_timer_again(void) { return -1000; }

/* Far from the rest, as a compiler puts code that seldom runs. */
__asm__(".section .text.far, \"ax\"; .skip 0x40000; .text");
__attribute__((section(".text.far"))) const char* uv_strerror(void) { return "built-in"; }
