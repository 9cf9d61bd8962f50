"""What befalls the two guests. They are slow to boot, so they go through it all once, in order."""

import re
import time
from dataclasses import dataclass

from tests.machine.switch import OUTSIDE_NAME
from tests.support.cli import eventually, finish

HOSTS = ("master", "node2")
PATIENCE_S = 900
_POLL_S = 3  # each try takes processor time from the guests
REGISTRY = "/var/lib/osc-registry"
POOL = "vg-docker/docker-pool"
_FACTS = {
    "hostname": "uname -n",
    "host_key": "cat /etc/ssh/ssh_host_ecdsa_key.pub",
    "resolver": "grep -v '^#' /etc/resolv.conf",
    "answers": f"dig +short any.apps.ose.example.com {OUTSIDE_NAME}",
    "rules": "iptables --list-rules INPUT",
    "forwarding": "cat /proc/sys/net/ipv4/ip_forward",
    "network_manager": "systemctl show NetworkManager -p ActiveState -p UnitFileState --value",
    "dhcp_clients": "ps -C dhclient -o pid=,args=",
    "volumes": "lvs --noheadings -o lv_name,lv_attr,seg_monitor,lv_profile vg-docker",
    "pool_id": f"lvs --noheadings -o lv_uuid {POOL}",
    "pool_disk": "lsblk -ndo SERIAL $(pvs --noheadings -o pv_name)",
    "docker_settings": "cat /etc/sysconfig/docker-storage",
    "docker_files": "find /var/lib/docker -type f",
    "registry_disk": f"lsblk -ndo SERIAL,FSTYPE $(findmnt -no SOURCE {REGISTRY} || echo /none)",
    "registry_files": f"ls -A {REGISTRY}",
    "cues": "cat /var/lib/cues/${HOSTNAME%%.*}",
}


@dataclass
class Story:
    osc: object
    deaths: dict

    def run(self, *arguments, status=0):
        process = self.osc.start(*arguments, "--json", OSC_BOOT_TIMEOUT=f"{PATIENCE_S}s")
        result = finish(process, PATIENCE_S)
        assert result.status == status, result.output
        return result

    def on_hosts(self, **scripts):
        """Each host's output. They work side by side."""
        processes = {
            host: self.osc.start("ssh", "a", host, "--", script) for host, script in scripts.items()
        }
        results = {host: finish(process, PATIENCE_S) for host, process in processes.items()}
        assert [result.output for result in results.values() if result.status] == []
        return {host: result.stdout for host, result in results.items()}

    def facts(self, *names):
        script = "".join(f"echo @{name}; {_FACTS[name]}\n" for name in names or _FACTS) + "true"
        outputs = self.on_hosts(**dict.fromkeys(HOSTS, script))
        return {
            host: {
                name: text.strip()
                for name, text in re.findall(r"^@(\w+)\n([^@]*)", output, re.MULTILINE)
            }
            for host, output in outputs.items()
        }

    def prep_log(self, cluster):
        return (self.osc.cluster_directory(cluster) / "logs/prep.log").read_text()

    def reboot(self):
        boot_id = "cat /proc/sys/kernel/random/boot_id"
        command = f"{boot_id}; (sleep 1; systemctl reboot) &>/dev/null &"
        old_ids = self.on_hosts(**dict.fromkeys(HOSTS, command))

        def is_back(host):
            time.sleep(_POLL_S)
            script = f"systemctl is-system-running --wait >/dev/null; {boot_id}"
            result = finish(self.osc.start("ssh", "a", host, "--", script), PATIENCE_S)
            return result.status == 0 and result.stdout != old_ids[host]

        for host in HOSTS:
            eventually(lambda host=host: is_back(host), PATIENCE_S)
