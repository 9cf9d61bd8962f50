---
argument_specs:
  main:
    short_description: Starts iptables, and opens ports that the installer does not know of.
    options:
      firewall_ports:
        description: Each with a protocol and a port.
        type: list
        required: true
