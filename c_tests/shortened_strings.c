/* Programs cut the library's strings short in place, as dirname() does, and then give them back. */
#include "fs_request.h"
#include "streams.h"

static void cut_short(const void* text) {
  CHECK(strlen(text) > 1);
  ((char*) text)[1] = '\0';
}

FS_TEST(resolved_paths) {
  OK(symlink("/dev/null", "link"));
  OK(FS(realpath, "link"));
  cut_short(req.ptr);
  OK(FS(readlink, "link"));
  cut_short(req.ptr);
}

FS_TEST(the_paths_of_a_request) {
  char from[200] = "", to[] = "to";
  OK(FS(mkdtemp, "directory-XXXXXX"));
  cut_short(req.path);
  memset(from, 'x', sizeof(from) - 1);
  EQ(FS(rename, from, to), UV_ENOENT);
  cut_short(req.new_path);
  cut_short(req.path);
}

FS_TEST(the_names_in_a_directory) {
  uv_dirent_t entry;
  create_file("a name");
  EQ(FS(scandir, ".", 0), 1);
  OK(uv_fs_scandir_next(&req, &entry));
  cut_short(entry.name);
  OK(FS(opendir, "."));
  uv_dir_t* directory = req.ptr;
  directory->dirents = &entry;
  directory->nentries = 1;
  EQ(FS(readdir, directory), 1);
  cut_short(entry.name);
  OK(FS(closedir, directory));
}

TEST(the_name_of_a_bound_pipe) {
  static uv_pipe_t pipe;
  init_pipe(&pipe, "pipe", 0);
  OK(uv_pipe_bind(&pipe, "a socket with a name of some length"));
  cut_short(pipe.pipe_fname);
}

TEST(the_error_of_a_dynamic_library) {
  uv_lib_t library;
  EQ(uv_dlopen("./missing.so", &library), -1);
  cut_short(uv_dlerror(&library));
  uv_dlclose(&library);
}
