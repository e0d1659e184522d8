/* Conversions between UTF-16 and WTF-8. */
#include "test.h"

/* One, two, three and four bytes, then two surrogates in the wrong order. */
static const uint16_t UNITS[] = {'a', 0xe9, 0x20ac, 0xd83c, 0xdf00, 0xdc00, 0xd800, 0};
static const char BYTES[] = "a\xc3\xa9\xe2\x82\xac\xf0\x9f\x8c\x80\xed\xb0\x80\xed\xa0\x80";

TEST(lengths_are_measured_without_converting) {
  size_t length = 0;
  EQ(uv_utf16_length_as_wtf8(UNITS, -1), strlen(BYTES));
  EQ(uv_utf16_length_as_wtf8(UNITS, COUNT(UNITS)), sizeof(BYTES));
  EQ(uv_utf16_length_as_wtf8(UNITS, 4), 9);
  EQ(uv_utf16_length_as_wtf8(NULL, 0), 0);
  OK(uv_utf16_to_wtf8(UNITS, -1, NULL, &length));
  EQ(length, strlen(BYTES));
  EQ(uv_wtf8_length_as_utf16(BYTES), COUNT(UNITS));
  EQ(uv_wtf8_length_as_utf16(""), 1);
}

TEST(malformed_wtf8_has_no_length) {
  static const char* const cases[] = {"\x80", "\xc1\x81", "a\xc2", "\xe2\x82z", "\xf4\x90\x80\x80", "\xff"};
  for (size_t i = 0; i < COUNT(cases); i++) EQ(uv_wtf8_length_as_utf16(cases[i]), UV_EINVAL);
}

TEST(wtf8_is_cut_to_the_room_given) {
  for (size_t room = 0; room < sizeof(BYTES) + 3; room++) {
    char space[32], *text = space;
    size_t length = room, kept = room < strlen(BYTES) ? room : strlen(BYTES);
    memset(space, '#', sizeof(space));
    EQ(uv_utf16_to_wtf8(UNITS, -1, &text, &length), kept < strlen(BYTES) ? UV_ENOBUFS : 0);
    EQ(length, strlen(BYTES));
    OK(memcmp(space, BYTES, kept));
    EQ(space[kept], '\0');
    EQ(space[kept + 1], '#');
  }
}

TEST_DIFFERS(a_cut_in_the_first_character_reports_the_exact_need, "libuv counts what fitted twice") {
  static const uint16_t euro[] = {0x20ac};
  char space[3], *text = space;
  size_t length = sizeof(space) - 1;
  EQ(uv_utf16_to_wtf8(euro, COUNT(euro), &text, &length), UV_ENOBUFS);
  EQ(length, 3);
}

TEST_DIFFERS(the_room_may_be_given_as_unlimited, "libuv aborts if it was built with assertions") {
  char space[sizeof(BYTES)], *text = space;
  uint16_t units[COUNT(UNITS)];
  size_t length = SIZE_MAX;
  OK(uv_utf16_to_wtf8(UNITS, -1, &text, &length));
  STREQ(space, BYTES);
  EQ(length, strlen(BYTES));
  uv_wtf8_to_utf16(BYTES, units, SIZE_MAX);
  OK(memcmp(units, UNITS, sizeof(UNITS)));
}

static void* last_block;
static int exhausted;

static void* noting_malloc(size_t size) {
  return last_block = exhausted ? NULL : malloc(size);
}

TEST(wtf8_is_allocated_for_the_caller_to_free) {
  char* text = NULL;
  size_t length;
  OK(uv_replace_allocator(noting_malloc, realloc, calloc, free));
  OK(uv_utf16_to_wtf8(UNITS, -1, &text, &length));
  STREQ(text, BYTES);
  EQ(length, strlen(BYTES));
  CHECK(text == last_block);
  free(text);

  text = NULL;
  OK(uv_utf16_to_wtf8(UNITS, 0, &text, NULL));
  STREQ(text, "");
  free(text);

  text = NULL;
  exhausted = 1;
  EQ(uv_utf16_to_wtf8(UNITS, -1, &text, NULL), UV_ENOMEM);
  CHECK(text == NULL);
}

TEST(wtf8_becomes_utf16) {
  uint16_t units[COUNT(UNITS)];
  memset(units, 0xff, sizeof(units));
  uv_wtf8_to_utf16(BYTES, units, COUNT(units));
  OK(memcmp(units, UNITS, sizeof(UNITS)));
}

TEST_DIFFERS(utf16_is_cut_to_the_room_given, "libuv writes past the end") {
  for (size_t room = 0; room < COUNT(UNITS) + 3; room++) {
    uint16_t units[16];
    size_t written = room < COUNT(UNITS) ? room : COUNT(UNITS);
    memset(units, 0xff, sizeof(units));
    uv_wtf8_to_utf16(BYTES, units, room);
    for (size_t i = 0; i < written; i++) EQ(units[i], i + 1 < written ? UNITS[i] : 0);
    EQ(units[written], 0xffff);
  }
}

TEST_DIFFERS(utf16_ends_at_malformed_wtf8, "libuv's behaviour is undefined") {
  uint16_t units[4] = {1, 1, 1, 1};
  uv_wtf8_to_utf16("a\xffz", units, COUNT(units));
  CHECK(units[0] == 'a' && units[1] == 0 && units[2] == 1);
}
