// A tool of the wheel. Its code is in the shared library, so that the wheel holds ox only once.
int OX_TOOL(int argc, char **argv);

int main(int argc, char **argv) { return OX_TOOL(argc, argv); }
