/* The headers beside uv.h, and the macros that declare a struct's first fields. */

/* These two come first, because each must work without uv.h. */
#include <uv/errno.h>
#include <uv/version.h>

#if UV_VERSION_HEX < 0x013400 || !UV_VERSION_IS_RELEASE || UV__EOF != -4095
#error "the preprocessor cannot read the version or the error codes"
#endif
#if defined(_WIN32) ? UV__EINVAL != -4071 : UV__EINVAL != UV__ERR(EINVAL)
#error "an error code is not the system's"
#endif
static const char suffix[] = UV_VERSION_SUFFIX;

#ifdef _WIN32
#include <uv/win.h>
#else
#include <uv/linux.h>
#include <uv/unix.h>
#endif
#include <uv/threadpool.h>

#include "test.h"

TEST(the_version_header_agrees_with_the_library) {
  char text[32];
  snprintf(text, sizeof text, "%d.%d.%d%s", UV_VERSION_MAJOR, UV_VERSION_MINOR, UV_VERSION_PATCH, suffix);
  STREQ(uv_version_string(), text);
  EQ(uv_version(), UV_VERSION_HEX);
}

TEST_DIFFERS(the_error_header_agrees_with_the_library, "Debian's libuv has no name for UV_EFTYPE") {
#define HAS_ITS_NAME(name, message) STREQ(uv_err_name(UV__##name), #name);
  UV_ERRNO_MAP(HAS_ITS_NAME)
}

TEST(a_struct_made_from_the_field_macros_is_a_stream) {
  struct { UV_HANDLE_FIELDS } handle;
  struct { UV_HANDLE_FIELDS UV_STREAM_FIELDS } stream;
  EQ(sizeof handle, sizeof(uv_handle_t));
  EQ(sizeof stream, sizeof(uv_stream_t));
  EQ(offsetof(__typeof__(stream), read_cb), offsetof(uv_stream_t, read_cb));

  static uv_tcp_t tcp;
  OK(uv_tcp_init(test_loop(), &tcp));
  memcpy(&stream, &tcp, sizeof stream);
  CHECK(stream.loop == test_loop());
  EQ(stream.type, UV_TCP);
}

TEST(a_struct_made_from_the_field_macro_is_a_request) {
  struct { UV_REQ_FIELDS int own; } request = {.data = &request, .type = UV_WORK};
  EQ(offsetof(__typeof__(request), own), sizeof(uv_req_t));
  CHECK(uv_req_get_data((uv_req_t*) &request) == &request);
  EQ(uv_req_get_type((uv_req_t*) &request), UV_WORK);
}
