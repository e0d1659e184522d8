/* The command line: an argument stays one argument, and never becomes a command. */
#include "child.h"

#include <shellapi.h>

/* The C runtime fills in __wargv when asked. mingw's headers do not declare this. */
__declspec(dllimport) int _configure_wide_argv(int mode);
enum { WITHOUT_WILDCARDS = 1 };

enum { ARGUMENTS = 1500, LONGEST = 8, ROUNDS = 6 };

#define PRINT_LINE "--helper", "print_line"
#define UNESCAPED "libuv quotes a batch file's arguments as it does a program's"

static uint32_t random_below(uint32_t* state, uint32_t limit) {
  *state = *state * 1664525 + 1013904223;
  return (*state >> 16) % limit;
}

/* Mostly the characters that the rules are about, with surrogates that may or may not pair up. */
static void random_argument(uint32_t* state, WCHAR argument[LONGEST + 1]) {
  static const WCHAR alphabet[] = L"\\\\\\\\\"\"\"  \t\n\r\va'^%&*?\x3000\xe9\xd83d\xde00";
  uint32_t length = random_below(state, LONGEST + 1);
  for (uint32_t i = 0; i < length; i++) argument[i] = alphabet[random_below(state, COUNT(alphabet) - 1)];
  argument[length] = 0;
}

static void expect_random_arguments(int count, WCHAR** arguments) {
  EQ(count, 4 + ARGUMENTS);
  uint32_t state = wcstoul(arguments[3], NULL, 10);
  for (int i = 4; i < count; i++) {
    WCHAR wanted[LONGEST + 1];
    random_argument(&state, wanted);
    OK(wcscmp(arguments[i], wanted));
  }
}

HELPER(check_random_arguments) {
  int count;
  WCHAR** arguments = CommandLineToArgvW(GetCommandLineW(), &count);
  expect_random_arguments(count, arguments);
  OK(_configure_wide_argv(WITHOUT_WILDCARDS));
  expect_random_arguments(__argc, __wargv);
  return 0;
}

TEST(random_arguments_reach_the_c_runtime_and_the_shells_parser_unchanged) {
  for (uint32_t seed = 1; seed <= ROUNDS; seed++) {
    static char texts[ARGUMENTS][3 * LONGEST + 1];
    char seed_text[16], *args[4 + ARGUMENTS + 1] = {NULL, "--helper", "check_random_arguments", seed_text};
    uint32_t state = seed;
    args[0] = seed % 2 ? "a name" : "name\\";
    sprintf(seed_text, "%u", seed);
    for (int i = 0; i < ARGUMENTS; i++) {
      WCHAR argument[LONGEST + 1];
      random_argument(&state, argument);
      args[4 + i] = texts[i];
      OK(uv_utf16_to_wtf8(argument, -1, &args[4 + i], &(size_t){sizeof(texts[i]) - 1}));
    }
    output_of(OPTIONS(.file = test_program(), .args = args));
  }
}

HELPER(print_line) {
  return fputs(GetCommandLineA(), stdout) < 0;
}

static const char* line_of(char** args, unsigned flags) {
  return output_of(OPTIONS(.file = test_program(), .args = args, .flags = flags));
}

TEST(only_what_needs_quotes_gets_them) {
  STREQ(line_of(ARGS("name", PRINT_LINE, "a\\", "a&b", "", "a b\\", "a\\\"b"), 0),
        "name --helper print_line a\\ a&b \"\" \"a b\\\\\" \"a\\\\\\\"b\"");
}

TEST(verbatim_arguments_are_only_joined) {
  STREQ(line_of(ARGS("name", "--helper print_line", "\"a", "", "b\\"), UV_PROCESS_WINDOWS_VERBATIM_ARGUMENTS),
        "name --helper print_line \"a  b\\");
}

TEST_DIFFERS(the_first_argument_stays_one_argument_too, "libuv keeps a quote, which ends it early") {
  STREQ(line_of(ARGS("a\" b\\", PRINT_LINE), 0), "\"a b\\\\\" --helper print_line");
  STREQ(line_of(ARGS("", PRINT_LINE), 0), "\"\" --helper print_line");
}

static void create_script(const char* name, const char* text) {
  FILE* script = fopen(name, "w");
  CHECK(script != NULL && fputs(text, script) >= 0);
  OK(fclose(script));
}

TEST(a_batch_file_gets_plain_arguments_and_gives_its_status) {
  create_script("show.bat", "@echo [%1] [%2] [%3]\n");
  create_script("fail.cmd", "@exit /b 5\n");
  STREQ(output_of(OPTIONS(.args = ARGS("show.bat", "-x", "a b", ""))), "[-x] [\"a b\"] [\"\"]\r\n");
  STREQ(output_of(OPTIONS(.args = ARGS("show.bat", "a b"), .flags = UV_PROCESS_WINDOWS_VERBATIM_ARGUMENTS)),
        "[a] [b] []\r\n");
  EQ(status_of(OPTIONS(.args = ARGS("fail.cmd"))), 5);
}

TEST_DIFFERS(an_argument_of_a_batch_file_never_becomes_a_command, UNESCAPED) {
  create_script("a & b.CMD", "@echo [%*]\n");
  STREQ(output_of(OPTIONS(.args = ARGS("a & b.CMD", "a&echo", "b|more", "c>file", "(^)", "!OS!", "d=e;f"))),
        "[\"a&echo\" \"b|more\" \"c>file\" \"(^)\" \"!OS!\" \"d=e;f\"]\r\n");
  STREQ(output_of(OPTIONS(.args = ARGS("a & b.CMD", "\"&echo second", "\\\"&echo third"))),
        "[\"\"\"&echo second\" \"\\\\\"\"&echo third\"]\r\n");
  STREQ(output_of(OPTIONS(.file = "a & b.CMD. .", .args = ARGS("echo", "&"))), "[\"&\"]\r\n");
}

TEST_DIFFERS(what_cannot_be_quoted_for_a_batch_file_is_refused, UNESCAPED) {
  create_script("run.bat", "@exit /b 5\n");
  EQ(status_of(OPTIONS(.args = ARGS("run.bat", "%OS%"))), UV_EINVAL);
  EQ(status_of(OPTIONS(.args = ARGS("run.bat", "%OS:", "=%"))), UV_EINVAL);
  EQ(status_of(OPTIONS(.args = ARGS("run.bat", "a\nb"))), UV_EINVAL);
  EQ(status_of(OPTIONS(.args = ARGS("run.bat", "a\rb"))), UV_EINVAL);
  EQ(status_of(OPTIONS(.args = ARGS("run.bat", "100%"))), 5);
}
