/* A shared library that sits in the middle of a stack. */
int plugin_call(int (*function)(void)) { return function() + 1; }
