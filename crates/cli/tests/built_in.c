/* Stands in for a program that has its own copy of libuv, as official Node does. */
int uv_run(void) { return 0; }

int main(void) { return uv_run(); }
