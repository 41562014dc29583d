"""Code that crashes for real."""

SEGFAULT = "__attribute__((constructor)) static void start(void) { *(volatile int *)8 = 1; }\n"
WITH_FAULTHANDLER = (
    "import faulthandler, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); faulthandler.enable()\n"
)
