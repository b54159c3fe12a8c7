"""Words to put before a program, so that it finds itself on a poorer machine."""


def inject(fault, *more):
    """Makes a system call fail, or do nothing, in strace's notation."""
    # LeakSanitizer cannot work under strace.
    no_leak_check = ("-E", "LSAN_OPTIONS=detect_leaks=0")
    return ("strace", "-f", "-o", "/dev/null", *no_leak_check, "-e", f"inject={fault}", *more)


def after(script):
    """Runs a script first, as root of user and mount namespaces that are the test's own."""
    return ("unshare", "--map-root-user", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh")


WITHOUT_CGROUPS = after("mount -t tmpfs -o ro none /sys/fs/cgroup")
