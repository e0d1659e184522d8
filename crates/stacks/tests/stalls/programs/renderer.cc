// A lambda as the callback, a method, and a function that the compiler inlines.
#include <uv.h>

namespace shop {
static volatile uint64_t now;

static inline __attribute__((always_inline)) void lay_out(uint64_t end) {
  while ((now = uv_hrtime()) < end) {}  // expect: lay_out
}

template <typename Page>
struct Renderer {
  __attribute__((noinline)) void render() {
    lay_out(uv_hrtime() + 400000000);  // expect: render
  }
};
}  // namespace shop

int main() {
  uv_timer_t timer;
  uv_timer_init(uv_default_loop(), &timer);
  uv_timer_start(&timer, [](uv_timer_t*) { shop::Renderer<int>().render(); }, 40, 0);
  return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
