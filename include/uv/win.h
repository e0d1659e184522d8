/* libuv keeps private declarations in a header of this name, and some programs include it. */
#include "../uv.h"
