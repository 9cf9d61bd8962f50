"""Stand-ins for what cannot run on a rehearsal host.

They are strict: each acts on what it is given, and an unknown command or flag fails. They run in
the sandbox's own process, and keep a host's state in that host's files.
"""
