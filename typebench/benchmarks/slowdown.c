/* Runs CHECKER, then spins until it has taken FACTOR times as long. Both are set with -D. */
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    pid_t pid;
    int status;
    double start = now();
    argv[0] = CHECKER;
    if (posix_spawn(&pid, CHECKER, 0, 0, argv, environ) || waitpid(pid, &status, 0) < 0) return 127;
    double end = start + FACTOR * (now() - start);
    while (now() < end) {}
    return WIFEXITED(status) ? WEXITSTATUS(status) : 126;
}
