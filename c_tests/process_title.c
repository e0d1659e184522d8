/* uv_setup_args and the process title. */
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "test.h"

/* Laid out as the kernel lays out arguments, with a neighbour that must survive. */
static char arguments[] = "program\0first\0caf\xe9 and more\0neighbour";
static char* argv[] = {arguments, arguments + 8, arguments + 14, NULL};
enum { LONGEST_TITLE = 27 };

static const char* title(void) {
  static char buffer[64];
  OK(uv_get_process_title(buffer, sizeof(buffer)));
  return buffer;
}

TEST(the_title_needs_the_arguments) {
  char buffer[64];
  CHECK(uv_setup_args(0, argv) == argv);
  EQ(uv_get_process_title(buffer, sizeof(buffer)), UV_ENOBUFS);
  EQ(uv_set_process_title("title"), UV_ENOBUFS);
}

TEST(the_returned_arguments_outlive_a_new_title) {
  char** copy = uv_setup_args(3, argv);
  STREQ(title(), "program");
  OK(uv_set_process_title("a title over every argument"));
  STREQ(copy[0], "program");
  STREQ(copy[1], "first");
  STREQ(copy[2], "caf\xe9 and more");
  CHECK(copy[3] == NULL);
}

TEST(a_title_is_cut_to_the_space_of_the_arguments) {
  uv_setup_args(3, argv);
  for (size_t length = LONGEST_TITLE + 3; length-- > 0;) {
    char wanted[64] = {0};
    memset(wanted, '\xe9', length);
    OK(uv_set_process_title(wanted));
    wanted[LONGEST_TITLE] = '\0';
    STREQ(title(), wanted);
    OK(memcmp(arguments, wanted, LONGEST_TITLE + 1));
    STREQ(arguments + LONGEST_TITLE + 1, "neighbour");
  }
}

TEST(the_title_needs_a_buffer_that_fits) {
  char buffer[16];
  uv_setup_args(3, argv);
  EQ(uv_get_process_title(NULL, sizeof(buffer)), UV_EINVAL);
  EQ(uv_get_process_title(buffer, 0), UV_EINVAL);
  for (size_t size = 1; size < 10; size++) {
    buffer[size] = '#';
    EQ(uv_get_process_title(buffer, size), size > strlen("program") ? 0 : UV_ENOBUFS);
    EQ(buffer[size], '#');
  }
}

#ifdef __linux__
TEST(the_title_shows_in_the_process_list) {
  char name[16];
  uv_setup_args(test_argc, test_argv);
  OK(uv_set_process_title("%s%n"));
  STREQ(test_argv[0], "%s%n");
  OK(prctl(PR_GET_NAME, name));
  STREQ(name, "%s%n");
}
#endif

TEST_DIFFERS(scattered_arguments_lend_only_their_adjacent_part, "libuv writes over what lies between them") {
  char* scattered[] = {arguments, arguments + 14, NULL};
  char** copy = uv_setup_args(2, scattered);
  OK(uv_set_process_title("a very long title"));
  STREQ(title(), "a very ");
  STREQ(arguments + 8, "first");
  STREQ(copy[1], "caf\xe9 and more");
}
