"""Preloaded into a fork server, whose finished sandboxes then stay in /proc with their CPU time."""

import os
import signal

# The server ignores SIGCHLD, so Linux would discard each sandbox's account as it ends.
os.register_at_fork(before=lambda: signal.signal(signal.SIGCHLD, signal.SIG_DFL))
