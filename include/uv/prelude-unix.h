/* The part of prelude.h that is for Unix. Include <uv.h>, not this file. */
#ifndef UV_PRELUDE_UNIX_H
#define UV_PRELUDE_UNIX_H

/* Programs written for libuv rely on getting all of these through uv.h. */
#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <pwd.h>
#include <semaphore.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <termios.h>

#if defined(__APPLE__)
#include <TargetConditionals.h>
#include <mach/mach.h>
#include <mach/semaphore.h>
#include <mach/task.h>
#endif

#if defined(__APPLE__) || defined(__FreeBSD__)
#define UV_HAVE_KQUEUE 1
#endif

#ifndef UV_EXTERN
#define UV_EXTERN __attribute__((visibility("default")))
#endif

/* In strict ISO C Linux's headers hide these three. */
struct addrinfo;
#if defined(__linux__) && !defined(PTHREAD_RWLOCK_INITIALIZER)
typedef union { char bytes[__SIZEOF_PTHREAD_RWLOCK_T]; long alignment; } pthread_rwlock_t;
#endif
#if defined(__linux__) && !defined(PTHREAD_BARRIER_SERIAL_THREAD)
typedef union { char bytes[__SIZEOF_PTHREAD_BARRIER_T]; long alignment; } pthread_barrier_t;
#endif

#define UV_ONCE_INIT PTHREAD_ONCE_INIT

/* Flags for uv_fs_open(). */
#define UV_FS_O_APPEND O_APPEND
#define UV_FS_O_CREAT O_CREAT
#define UV_FS_O_DIRECTORY O_DIRECTORY
#define UV_FS_O_DSYNC O_DSYNC
#define UV_FS_O_EXCL O_EXCL
#define UV_FS_O_NOCTTY O_NOCTTY
#define UV_FS_O_NOFOLLOW O_NOFOLLOW
#define UV_FS_O_NONBLOCK O_NONBLOCK
#define UV_FS_O_RDONLY O_RDONLY
#define UV_FS_O_RDWR O_RDWR
#define UV_FS_O_SYNC O_SYNC
#define UV_FS_O_TRUNC O_TRUNC
#define UV_FS_O_WRONLY O_WRONLY

/* Flags that only some systems have. glibc hides the first two unless _GNU_SOURCE is defined. */
#if defined(O_DIRECT)
#define UV_FS_O_DIRECT O_DIRECT
#elif defined(__linux__)
#define UV_FS_O_DIRECT __O_DIRECT
#else
#define UV_FS_O_DIRECT 0
#endif
#if defined(O_NOATIME)
#define UV_FS_O_NOATIME O_NOATIME
#elif defined(__linux__)
#define UV_FS_O_NOATIME __O_NOATIME
#else
#define UV_FS_O_NOATIME 0
#endif
#if defined(O_EXLOCK)
#define UV_FS_O_EXLOCK O_EXLOCK
#else
#define UV_FS_O_EXLOCK 0
#endif
#if defined(O_SYMLINK)
#define UV_FS_O_SYMLINK O_SYMLINK
#else
#define UV_FS_O_SYMLINK 0
#endif

/* Flags for Windows, without effect here. */
#define UV_FS_O_FILEMAP 0
#define UV_FS_O_RANDOM 0
#define UV_FS_O_SEQUENTIAL 0
#define UV_FS_O_SHORT_LIVED 0
#define UV_FS_O_TEMPORARY 0

#endif /* UV_PRELUDE_UNIX_H */
