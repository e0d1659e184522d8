/* Uses one family of the API under a seccomp filter, then idles with its handles open, which shows a spin.
 *
 *   exercise                                     lists the families
 *   exercise FAMILY IDLE_MILLIS                  has no filter
 *   exercise FAMILY IDLE_MILLIS ERRNO CALL       refuses one call, given by number
 *   exercise FAMILY IDLE_MILLIS trap|kill CALL...   allows only those
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pty.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "exercise.h"

#define FAMILY(name) {#name, use_##name}

static const struct family {
  const char* name;
  void (*use)(void);
} families[] = {FAMILY(timers), FAMILY(pool),   FAMILY(threads), FAMILY(signals),  FAMILY(processes),
                FAMILY(random), FAMILY(lookups), FAMILY(host),   FAMILY(files),    FAMILY(directories),
                FAMILY(copies), FAMILY(watchers), FAMILY(tcp),   FAMILY(pipes),    FAMILY(udp),
                FAMILY(terminal), FAMILY(poll),  {NULL, NULL}};

uv_loop_t* loop;
int terminal;

static void enter_sandbox(const char* verdict, char** calls, int count) {
  unsigned listed = SECCOMP_RET_ALLOW, others = SECCOMP_RET_ALLOW;
  if (strcmp(verdict, "trap") == 0) others = SECCOMP_RET_TRAP;
  else if (strcmp(verdict, "kill") == 0) others = SECCOMP_RET_KILL_PROCESS;
  else listed = SECCOMP_RET_ERRNO | atoi(verdict);

  struct sock_filter rules[2 * count + 2], *next = rules;
  *next++ = (struct sock_filter) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
  for (int i = 0; i < count; i++) {
    *next++ = (struct sock_filter) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, atoi(calls[i]), 0, 1);
    *next++ = (struct sock_filter) BPF_STMT(BPF_RET | BPF_K, listed);
  }
  *next++ = (struct sock_filter) BPF_STMT(BPF_RET | BPF_K, others);
  struct sock_fprog filter = {next - rules, rules};
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) exit(NO_SANDBOX);
}

static void stop(uv_timer_t* timer) {
  uv_stop(timer->loop);
}

static void close_if_open(uv_handle_t* handle, void* unused) {
  (void) unused;
  if (!uv_is_closing(handle)) uv_close(handle, NULL);
}

int main(int argc, char** argv) {
  const struct family* family = families;
  uv_timer_t idle;
  int far_end;
  for (; family->name != NULL && (argc < 3 || strcmp(family->name, argv[1]) != 0); family++)
    if (argc == 1) puts(family->name);
  if (family->name == NULL) return argc == 1 ? 0 : NO_SANDBOX;

  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  if (family->use == use_terminal && openpty(&far_end, &terminal, NULL, NULL, NULL) != 0) return NO_SANDBOX;
  void* volatile first_block = malloc(1); /* The allocator's start is not the library's doing. */
  free(first_block);
  /* A trace starts after this call. */
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return NO_SANDBOX;
  if (argc > 4) enter_sandbox(argv[3], argv + 4, argc - 4);

  if ((loop = uv_default_loop()) == NULL) return GAVE_AN_ERROR;
  family->use();
  must(uv_timer_init(loop, &idle));
  uv_update_time(loop);
  must(uv_timer_start(&idle, stop, atoi(argv[2]), 0));
  run();
  uv_walk(loop, close_if_open, NULL);
  run();
  must(uv_loop_close(loop));
  return 0;
}
