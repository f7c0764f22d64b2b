// Runs a program one instruction at a time, and prints each address of code that it reaches.
// Linux on x86-64 only. The program's own output goes to stderr.
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

// A static program lies below this address.
#define END (1 << 24)
static char is_reached[END];

int main(int argc, char **argv) {
    pid_t child = argc > 1 ? fork() : -1;
    if (child == 0) {
        dup2(2, 1);
        ptrace(PTRACE_TRACEME, 0, 0, 0);
        execv(argv[1], argv + 1);
        _exit(127);
    }

    int status = 1;
    while (child > 0 && waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        struct user_regs_struct registers;
        ptrace(PTRACE_GETREGS, child, 0, &registers);
        if (registers.rip < END && !is_reached[registers.rip]) {
            is_reached[registers.rip] = 1;
            printf("%016llx reached\n", registers.rip);
        }
        ptrace(PTRACE_SINGLESTEP, child, 0, 0);
    }
    return status != 0;
}
