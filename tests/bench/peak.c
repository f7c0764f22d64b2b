/* Runs a command, and prints its peak resident memory in KiB. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **arguments) {
    struct rusage usage;
    int status;
    if (count < 2) return 2;
    if (fork() == 0) {
        execvp(arguments[1], arguments + 1);
        _exit(127);
    }
    wait3(&status, 0, &usage);
#ifdef __APPLE__
    usage.ru_maxrss /= 1024;
#endif
    printf("\n%ld\n", usage.ru_maxrss);
    return status != 0;
}
