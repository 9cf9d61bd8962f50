# Prints what osc must know of a host before it installs there, one `name value` to a line.
# It changes nothing. osc sets `private` to the host's private address or name.
. /etc/os-release 2>/dev/null
echo "system $ID $VERSION_ID"
free -m | while read -r kind total _; do [ "$kind" != Mem: ] || echo "memory_mb $total"; done

address=$(getent ahostsv4 "$private" | head -n 1 | cut -d ' ' -f 1)
echo "address $address"
ip -o -4 address show | while read -r _ interface _ cidr _; do
    [ "${cidr%/*}" != "$address" ] || echo "mtu $(ip -o link show "$interface" | sed 's/.* mtu \([0-9]*\).*/\1/')"
done
# The address that Ansible calls the default. Asking for a route sends nothing.
echo "default_route_address $(ip -o -4 route get 192.0.2.1 | sed -n 's/.* src \([0-9.]*\).*/\1/p')"
echo "selinux $(getenforce 2>/dev/null)"

for package in $platform_packages; do
    if version=$(rpm --query --queryformat '%{VERSION}' "$package"); then echo "installed $package $version"; fi
done
if [ "$needed_package" ] && ! said=$(yum --assumeyes --quiet list "$needed_package" 2>&1); then
    echo "unavailable $needed_package"
    echo "yum_error $(echo "$said" | tail -n 1)"
fi
for path in $master_configs; do [ ! -e "$path" ] || echo "configured $path"; done
for key in /etc/ssh/ssh_host_*_key.pub; do echo "host_key $(cut -d ' ' -f 1,2 "$key")"; done

if grep -qs dm.thinpooldev /etc/sysconfig/docker-storage || vgs vg-docker >/dev/null 2>&1; then
    echo "docker_storage ready"
fi
if ! grep -qs dm.thinpooldev /etc/sysconfig/docker-storage && [ "$(ls -A /var/lib/docker 2>/dev/null)" ]; then
    echo "docker_data present"
fi
[ -z "$docker_disk" ] || echo "named_disk $(readlink -f "$docker_disk")"
# Not RAM disks or floppy drives.
lsblk --noheadings --raw --nodeps --exclude 1,2 --output NAME,TYPE,RO | while read -r name type read_only; do
    [ "$type $read_only" = "disk 0" ] || continue
    disk=/dev/$name
    if [ "$(lsblk --noheadings --raw --output MOUNTPOINT "$disk" | tr -d '\n')" ]; then state="is mounted"
    elif blkid -p "$disk" >/dev/null 2>&1; then state="holds data"
    elif [ "$(head -c 1048576 "$disk" | tr -d '\000' | wc -c)" != 0 ]; then state="is not zeroed"
    else state="is blank"
    fi
    echo "disk $disk $state"
done
echo "time $(date +%s)"
