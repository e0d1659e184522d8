/* The part of prelude.h that is for Windows. Include <uv.h>, not this file. */
#ifndef UV_PRELUDE_WINDOWS_H
#define UV_PRELUDE_WINDOWS_H

/* Windows 10. */
#ifndef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00
#endif

/* Programs written for libuv rely on getting all of these through uv.h. */
#include <errno.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* First, or windows.h would bring in the older winsock.h. */
#include <winsock2.h>

#include <mswsock.h>
#include <windows.h>
#include <ws2tcpip.h>

#include <fcntl.h>
#include <process.h>
#include <signal.h>
#include <sys/stat.h>

/* Without USING_UV_SHARED, a program can link with either library. */
#ifndef UV_EXTERN
#if defined(USING_UV_SHARED)
#define UV_EXTERN __declspec(dllimport)
#else
#define UV_EXTERN
#endif
#endif

/* Microsoft's headers lack ssize_t. Libraries that supply it test for one of these two macros. */
#if !defined(_SSIZE_T_) && !defined(_SSIZE_T_DEFINED)
#define _SSIZE_T_
#define _SSIZE_T_DEFINED
#define SSIZE_MAX INTPTR_MAX
typedef intptr_t ssize_t;
#endif

/* The calling convention of a function that uv_dlsym() finds. */
#define UV_DYNAMIC WINAPI

#define UV_ONCE_INIT {{0, 0}}

/* Signals that uv_signal_start() or uv_kill() takes and the C runtime lacks. */
#define SIGHUP 1
#define SIGQUIT 3
#define SIGKILL 9
#define SIGWINCH 28
#ifndef SIGABRT_COMPAT
#define SIGABRT_COMPAT 6
#endif
#if !defined(NSIG) || NSIG <= SIGWINCH
#undef NSIG
#define NSIG (SIGWINCH + 1)
#endif

/* File types in st_mode that the C runtime may have no name for. */
#ifndef S_IFLNK
#define S_IFLNK 0xA000
#endif
#if defined(S_IFMT) && !defined(S_IFIFO)
#define S_IFIFO _S_IFIFO
#endif

/* Modes for uv_fs_access(). */
#ifndef F_OK
#define F_OK 0
#endif
#ifndef X_OK
#define X_OK 1
#endif
#ifndef W_OK
#define W_OK 2
#endif
#ifndef R_OK
#define R_OK 4
#endif

/* Flags for uv_fs_open(). */
#define UV_FS_O_APPEND _O_APPEND
#define UV_FS_O_CREAT _O_CREAT
#define UV_FS_O_EXCL _O_EXCL
#define UV_FS_O_RANDOM _O_RANDOM
#define UV_FS_O_RDONLY _O_RDONLY
#define UV_FS_O_RDWR _O_RDWR
#define UV_FS_O_SEQUENTIAL _O_SEQUENTIAL
#define UV_FS_O_SHORT_LIVED _O_SHORT_LIVED
#define UV_FS_O_TEMPORARY _O_TEMPORARY
#define UV_FS_O_TRUNC _O_TRUNC
#define UV_FS_O_WRONLY _O_WRONLY

/* Flags that the C runtime lacks. */
#define UV_FS_O_DIRECT 0x02000000
#define UV_FS_O_DSYNC 0x04000000
#define UV_FS_O_SYNC 0x08000000
#define UV_FS_O_EXLOCK 0x10000000
#define UV_FS_O_FILEMAP 0x20000000

/* Flags for Unix, without effect here. */
#define UV_FS_O_DIRECTORY 0
#define UV_FS_O_NOATIME 0
#define UV_FS_O_NOCTTY 0
#define UV_FS_O_NOFOLLOW 0
#define UV_FS_O_NONBLOCK 0
#define UV_FS_O_SYMLINK 0

#endif /* UV_PRELUDE_WINDOWS_H */
