/* Preloaded into edgeplace, this gives Linux the rules of other file systems. Each variable holds
   a piece of the paths that it applies to. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HANDLES 256
/* By handle, the file that it has locked. */
static ino_t locked[HANDLES];

static int fail(int error) {
    errno = error;
    return -1;
}

static int named(const char *variable, const char *path) {
    return getenv(variable) && strstr(path, getenv(variable));
}

static ino_t file_of(int handle) {
    struct stat about;
    return fstat(handle, &about) == 0 && S_ISREG(about.st_mode) ? about.st_ino : 0;
}

/* Windows locks no file that is open only for appending. */
int flock(int handle, int how) {
    if (getenv("NO_LOCKS")) return fail(ENOSYS);
    int mode = fcntl(handle, F_GETFL);
    if ((mode & O_APPEND) && (mode & O_ACCMODE) == O_WRONLY) {
        fputs("a lock was refused\n", stderr);
        return fail(EACCES);
    }
    int outcome = syscall(SYS_flock, handle, how);
    if (outcome == 0 && handle < HANDLES) locked[handle] = how & LOCK_EX ? file_of(handle) : 0;
    return outcome;
}

/* On Windows and SMB mounts, a lock bars all other handles. */
ssize_t read(int handle, void *buffer, size_t length) {
    ino_t file = file_of(handle);
    for (int other = 0; file && other < HANDLES; other++)
        if (other != handle && locked[other] == file) return fail(EACCES);
    return syscall(SYS_read, handle, buffer, length);
}

int close(int handle) {
    if (handle >= 0 && handle < HANDLES) locked[handle] = 0;
    return syscall(SYS_close, handle);
}

/* On Windows, a file that is open in a viewer can be neither read nor renamed. */
int open64(const char *path, int flags, ...) {
    return named("IN_VIEWER", path) ? fail(EBUSY) : syscall(SYS_openat, AT_FDCWD, path, flags, 0666);
}

int rename(const char *from, const char *to) {
    return named("IN_VIEWER", from) ? fail(EBUSY) : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

/* NFS takes every write, and reports a quota only when the file is stored. */
int fdatasync(int handle) {
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    return readlink(link, path, sizeof path - 1) > 0 && named("OVER_QUOTA", path) ? fail(EDQUOT) : 0;
}
