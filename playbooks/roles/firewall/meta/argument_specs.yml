---
argument_specs:
  main:
    short_description: Starts iptables, and opens ports that the installer does not know of.
    options:
      firewall_ports:
        description: Each with a protocol and a port.
        type: list
        required: true
      osc_balances_on_unusual_port:
        description: Whether HAProxy will listen on a port that SELinux keeps from it.
        type: bool
