/* What the tests use of glibc and musl lacks. */
#ifndef MUSL_H
#define MUSL_H

#include <sched.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#ifdef __GLIBC__
/* The flags of sendmmsg and recvmmsg. */
typedef int batch_flags;
#else
typedef unsigned batch_flags;

#define __SOCKADDR_ARG struct sockaddr*
#define __CONST_SOCKADDR_ARG const struct sockaddr*

/* Newer releases of musl have these. */
#undef CPU_SETSIZE
#define CPU_SETSIZE 1024
#ifndef STATX_BTIME
#include <linux/stat.h>
#define statx(...) syscall(SYS_statx, __VA_ARGS__)
#endif
#ifndef RENAME_EXCHANGE
#define RENAME_EXCHANGE 2
#define renameat2(...) syscall(SYS_renameat2, __VA_ARGS__)
#endif
#ifndef RWF_NOWAIT
#define RWF_NOWAIT 8
#endif
#endif

#endif
