/* openpty(), which each system declares in a different header. */
#ifndef OPENPTY_H
#define OPENPTY_H

#include <sys/ioctl.h>
#include <termios.h>

#if defined(__linux__)
#include <pty.h>
#elif defined(__FreeBSD__)
#include <libutil.h>
#else
/* It is in <util.h>, which the cross toolchain lacks. */
int openpty(int* master, int* slave, char* name, struct termios* settings, struct winsize* size);
#endif

#endif
