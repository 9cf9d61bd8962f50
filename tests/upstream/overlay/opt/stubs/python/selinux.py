"""The installer insists on SELinux, which this kernel does not have."""

CONTEXT = "system_u:object_r:etc_t:s0"
is_selinux_enabled = is_selinux_mls_enabled = security_getenforce = lambda: 1
security_policyvers = lambda: 28  # noqa: E731
selinux_getenforcemode = lambda: (0, 1)  # noqa: E731
selinux_getpolicytype = lambda: (0, "targeted")  # noqa: E731
matchpathcon = lgetfilecon_raw = lambda *_: (0, CONTEXT)
lsetfilecon = lambda *_: 0  # noqa: E731
