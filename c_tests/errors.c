/* Error names and messages, and the version. */
#include <errno.h>

#include "test.h"

TEST_DIFFERS(every_code_has_its_name_and_message, "Debian's libuv has no name for UV_EFTYPE") {
  char text[128];
#define XX(NAME, message)                                     \
  STREQ(uv_err_name(UV_##NAME), #NAME);                       \
  STREQ(uv_strerror(UV_##NAME), message);                     \
  STREQ(uv_err_name_r(UV_##NAME, text, sizeof(text)), #NAME); \
  STREQ(uv_strerror_r(UV_##NAME, text, sizeof(text)), message);
  UV_ERRNO_MAP(XX)
#undef XX
}

TEST(messages_are_not_the_c_librarys) {
  STREQ(uv_strerror(UV_ENOENT), "no such file or directory");
  STREQ(uv_strerror(UV_EBUSY), "resource busy or locked");
  STREQ(uv_strerror(UV_EISDIR), "illegal operation on a directory");
  STREQ(uv_strerror(UV_EOF), "end of file");
  STREQ(uv_strerror(UV_EAI_NONAME), "unknown node or service");
}

TEST(unknown_codes_are_spelled_out) {
  static const char* volatile kept[2]; /* These strings are never freed. */
  char text[64];
  kept[0] = uv_err_name(1337);
  kept[1] = uv_strerror(-1337);
  STREQ(kept[0], "Unknown system error 1337");
  STREQ(kept[1], "Unknown system error -1337");
  STREQ(uv_err_name_r(0, text, sizeof(text)), "Unknown system error 0");
  STREQ(uv_strerror_r(-9999, text, sizeof(text)), "Unknown system error -9999");
}

static void check_every_length(char* (*describe)(int, char*, size_t), int code, const char* whole) {
  for (size_t size = 0; size <= strlen(whole) + 2; size++) {
    char got[64], want[64];
    memset(got, '#', sizeof(got));
    memset(want, '#', sizeof(want));
    snprintf(want, size, "%s", whole);
    CHECK(describe(code, got, size) == got);
    OK(memcmp(got, want, sizeof(got)));
  }
}

TEST(short_buffers_are_cut_and_terminated) {
  check_every_length(uv_err_name_r, UV_EINVAL, "EINVAL");
  check_every_length(uv_strerror_r, UV_EINVAL, "invalid argument");
  check_every_length(uv_err_name_r, 5, "Unknown system error 5");
  check_every_length(uv_strerror_r, 5, "Unknown system error 5");
}

TEST(system_errors_translate_once) {
#ifdef _WIN32
  EQ(uv_translate_sys_error(ERROR_ACCESS_DENIED), UV_EPERM);
  EQ(uv_translate_sys_error(WSAECONNRESET), UV_ECONNRESET);
  EQ(uv_translate_sys_error(ERROR_OUT_OF_PAPER), UV_UNKNOWN);
#else
  EQ(uv_translate_sys_error(EPERM), UV_EPERM);
#endif
  EQ(uv_translate_sys_error(UV_EPIPE), UV_EPIPE);
  EQ(uv_translate_sys_error(0), 0);
}

TEST(the_version_is_1_52_1) {
  EQ(uv_version(), 0x013500);
  EQ(uv_version(), UV_VERSION_HEX);
  STREQ(uv_version_string(), "1.53.0");
}
