/* File status, permissions, owners and times. */
#include <errno.h>
#include <math.h>
#ifdef __linux__
#include <sys/statfs.h>
#endif

#include "fs_request.h"
#ifdef __linux__
#include "seccomp.h"

static void check_status_is_of(const char* path) {
  struct stat want = link_status(path);
  const uv_stat_t* got = &req.statbuf;
  CHECK(req.ptr == got);
  EQ(got->st_dev, want.st_dev);
  EQ(got->st_ino, want.st_ino);
  EQ(got->st_mode, want.st_mode);
  EQ(got->st_nlink, want.st_nlink);
  EQ(got->st_uid, want.st_uid);
  EQ(got->st_gid, want.st_gid);
  EQ(got->st_rdev, want.st_rdev);
  EQ(got->st_size, want.st_size);
  EQ(got->st_blksize, want.st_blksize);
  EQ(got->st_blocks, want.st_blocks);
  OK(memcmp(&got->st_atim, &want.st_atim, sizeof(want.st_atim)));
  OK(memcmp(&got->st_mtim, &want.st_mtim, sizeof(want.st_mtim)));
  OK(memcmp(&got->st_ctim, &want.st_ctim, sizeof(want.st_ctim)));
  EQ(got->st_flags | got->st_gen, 0);
}

FS_TEST(status_matches_the_system) {
  struct statx extended;
  write_file("file", "hello");
  OK(symlink("file", "link"));
  OK(FS(stat, "link"));
  check_status_is_of("file");
  OK(statx(AT_FDCWD, "file", 0, STATX_BTIME, &extended));
  EQ(req.statbuf.st_birthtim.tv_sec, extended.stx_btime.tv_sec);
  EQ(req.statbuf.st_birthtim.tv_nsec, extended.stx_btime.tv_nsec);
  OK(FS(lstat, "link"));
  check_status_is_of("link");
  int fd = open_file("/dev/zero", O_RDONLY);
  OK(FS(fstat, fd));
  check_status_is_of("/dev/zero");
  OK(close(fd));
}

TEST(status_works_in_a_sandbox_that_refuses_statx) {
  refuse_call(SYS_statx, SECCOMP_RET_ERRNO | EPERM);
  OK(symlink("missing", "link"));
  OK(FS(lstat, "link"));
  check_status_is_of("link");
  EQ(req.statbuf.st_birthtim.tv_nsec, req.statbuf.st_ctim.tv_nsec);
  EQ(FS(stat, "link"), UV_ENOENT);
}
#endif

FS_TEST(failed_status_has_no_pointer) {
  EQ(FS(stat, "missing"), UV_ENOENT);
  CHECK(req.ptr == NULL);
  EQ(FS(lstat, ""), UV_ENOENT);
  EQ(FS(fstat, -1), UV_EBADF);
  EQ(FS(statfs, "missing"), UV_ENOENT);
  CHECK(req.ptr == NULL);
}

FS_TEST_DIFFERS(no_negative_descriptor_has_a_status, "libuv takes -100 for the working directory") {
  EQ(FS(fstat, AT_FDCWD), UV_EBADF);
}

#ifdef __linux__
FS_TEST(file_system_status_matches_the_system) {
  struct statfs want;
  OK(statfs(".", &want));
  OK(FS(statfs, "."));
  const uv_statfs_t* got = req.ptr;
  EQ(got->f_type, want.f_type);
  EQ(got->f_bsize, want.f_bsize);
  EQ(got->f_frsize, want.f_frsize);
  EQ(got->f_blocks, want.f_blocks);
  CHECK(got->f_bavail <= got->f_bfree && got->f_bfree <= got->f_blocks);
}
#endif

FS_TEST(permissions_change) {
  int fd = open_file("file", O_RDWR | O_CREAT);
  OK(FS(chmod, "file", 0700));
  OK(FS(access, "file", X_OK));
  OK(FS(fchmod, fd, 0640));
  EQ(link_status("file").st_mode, S_IFREG | 0640);
  EQ(FS(access, "file", X_OK), UV_EACCES);
  EQ(FS(access, "missing", F_OK), UV_ENOENT);
  EQ(FS(chmod, "missing", 0600), UV_ENOENT);
  OK(close(fd));
}

FS_TEST(owner_of_minus_one_is_kept) {
  create_file("file");
  OK(symlink("missing", "link"));
  OK(FS(chown, "file", -1, getegid()));
  EQ(link_status("file").st_uid, geteuid());
  OK(FS(lchown, "link", -1, -1));
  EQ(FS(chown, "link", -1, -1), UV_ENOENT);
  EQ(FS(fchown, -1, -1, -1), UV_EBADF);
}

FS_TEST(owners_change) {
  create_file("file");
  if (chown("file", 1, 1) != 0) skip("the right to give files away");
  OK(symlink("file", "link"));
  OK(FS(chown, "link", 2, 3));
  OK(FS(lchown, "link", 4, 5));
  CHECK(link_status("file").st_uid == 2 && link_status("file").st_gid == 3);
  CHECK(link_status("link").st_uid == 4 && link_status("link").st_gid == 5);
  int fd = open_file("file", O_RDONLY);
  OK(FS(fchown, fd, 6, 7));
  CHECK(link_status("file").st_uid == 6 && link_status("file").st_gid == 7);
  OK(close(fd));
}

#ifdef __linux__
static int64_t nanoseconds(struct timespec time) {
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

FS_TEST(times_change) {
  int fd = open_file("file", O_RDWR | O_CREAT);
  int64_t created = nanoseconds(link_status("file").st_mtim);
  OK(symlink("file", "link"));
  OK(FS(utime, "link", 1.123456789, -1.25));
  OK(FS(lutime, "link", 5, 6.5));
  EQ(nanoseconds(link_status("file").st_atim), 1123456789);
  EQ(nanoseconds(link_status("file").st_mtim), -1250000000);
  EQ(nanoseconds(link_status("link").st_mtim), 6500000000);
  OK(FS(futime, fd, UV_FS_UTIME_OMIT, UV_FS_UTIME_NOW));
  EQ(nanoseconds(link_status("file").st_atim), 1123456789);
  CHECK(nanoseconds(link_status("file").st_mtim) >= created);
  EQ(FS(utime, "file", 1e30, 0), UV_EINVAL);
  EQ(FS(utime, "missing", 0, 0), UV_ENOENT);
  OK(close(fd));
}
#endif
