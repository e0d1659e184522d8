/* File status, permissions and times on Windows. */
#include <math.h>
#include <time.h>

#include "fs_request.h"

static uv_stat_t status_of(const char* path) {
  OK(FS(stat, path));
  CHECK(req.ptr == &req.statbuf);
  return req.statbuf;
}

FS_TEST(status_matches_the_system) {
  BY_HANDLE_FILE_INFORMATION want;
  write_file("file", "hello");
  int fd = open_file("file", O_RDONLY);
  CHECK(GetFileInformationByHandle(uv_get_osfhandle(fd), &want));
  uv_stat_t got = status_of("file");
  EQ(got.st_dev, want.dwVolumeSerialNumber);
  EQ(got.st_ino, (uint64_t) want.nFileIndexHigh << 32 | want.nFileIndexLow);
  EQ(got.st_mode, S_IFREG | 0666);
  EQ(got.st_size, 5);
  EQ(got.st_nlink, 1);
  EQ(got.st_blksize, 4096);
  EQ(got.st_uid | got.st_gid | got.st_rdev | got.st_flags | got.st_gen, 0);
  CHECK(llabs(got.st_birthtim.tv_sec - time(NULL)) < 60);
  OK(FS(fstat, fd));
  OK(memcmp(&got, &req.statbuf, sizeof(got)));
  OK(FS(lstat, "file"));
  OK(memcmp(&got, &req.statbuf, sizeof(got)));
  OK(close(fd));
}

FS_TEST(directories_and_devices_have_a_status) {
  EQ(status_of(".").st_mode, S_IFDIR | 0666);
  EQ(status_of(".\\").st_size, 0);
  EQ(status_of("NUL").st_mode, S_IFCHR | 0666);
  EQ(FS(stat, "missing"), UV_ENOENT);
  CHECK(req.ptr == NULL);
  EQ(FS(lstat, "missing/file"), UV_ENOENT);
  EQ(uv_fs_get_system_error(&req), ERROR_PATH_NOT_FOUND);
  EQ(FS(lstat, ""), UV_ENOENT);
}

FS_TEST(file_system_status_matches_the_system) {
  ULARGE_INTEGER total;
  CHECK(GetDiskFreeSpaceExA(".", NULL, &total, NULL));
  create_file("file");
  OK(FS(statfs, "file"));
  const uv_statfs_t* got = req.ptr;
  EQ(got->f_blocks * got->f_bsize, total.QuadPart);
  CHECK(got->f_frsize == got->f_bsize && got->f_bavail <= got->f_bfree);
}

FS_TEST(mode_is_the_read_only_attribute) {
  create_file("file");
  OK(FS(chmod, "file", 0400));
  EQ(status_of("file").st_mode, S_IFREG | 0444);
  OK(FS(access, "file", R_OK | X_OK));
  EQ(FS(access, "file", W_OK), UV_EPERM);
  OK(FS(chmod, "file", 0200));
  OK(FS(access, "file", W_OK));
  int fd = FS(open, "file", UV_FS_O_RDONLY, 0);
  OK(FS(fchmod, fd, 0400));
  EQ(status_of("file").st_mode, S_IFREG | 0444);
  OK(FS(fchmod, fd, 0600));
  EQ(status_of("file").st_mode, S_IFREG | 0666);
  OK(FS(close, fd));
  EQ(FS(access, "missing", F_OK), UV_ENOENT);
  EQ(FS(chmod, "missing", 0600), UV_ENOENT);
  OK(FS(chown, "file", 1, 1));
}

static int64_t nanoseconds(uv_timespec_t time) {
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* Under Wine, taking a status reads the file and so changes this time. */
static int64_t access_time(int fd) {
  FILE_BASIC_INFO times;
  CHECK(GetFileInformationByHandleEx(uv_get_osfhandle(fd), FileBasicInfo, &times, sizeof(times)));
  return (times.LastAccessTime.QuadPart - 116444736000000000) * 100;
}

FS_TEST(times_change) {
  int fd = FS(open, "file", UV_FS_O_RDWR | UV_FS_O_CREAT, 0666);
  OK(FS(utime, "file", 1.5, -1.25));
  EQ(access_time(fd), 1500000000);
  EQ(nanoseconds(status_of("file").st_mtim), -1250000000);
  OK(FS(lutime, "file", UV_FS_UTIME_OMIT, 4e9));
  EQ((uint32_t) status_of("file").st_mtim.tv_sec, 4000000000);
  OK(FS(futime, fd, 2.5, UV_FS_UTIME_OMIT));
  OK(FS(futime, fd, UV_FS_UTIME_OMIT, UV_FS_UTIME_NOW));
  EQ(access_time(fd), 2500000000);
  CHECK(llabs(status_of("file").st_mtim.tv_sec - time(NULL)) < 60);
  EQ(FS(utime, "file", 1e30, 0), UV_EINVAL);
  EQ(FS(utime, "missing", 0, 0), UV_ENOENT);
  OK(FS(close, fd));
}
