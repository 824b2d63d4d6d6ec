"""This machine's addresses on the classroom's network, and QR codes for links."""

import io
import ipaddress
import os
import re
import socket

import psutil
import segno

# In classroom mode, this environment variable lists the addresses, separated by spaces.
CLASSROOM_HOST_VARIABLE = "ENSEMBLE_PLAYGROUND_ROOM"
MAX_QR_LENGTH = 2_000
# The interface names of virtual machines, containers and VPNs, on Linux, macOS and Windows.
VIRTUAL_INTERFACE_PATTERN = re.compile(
    r"docker|br-|bridge|veth|vir|vm|vbox|lx[cd]|podman|cni|utun|tun|tap|wg|zt|ppp|"
    r".*(virtual|vmware|host-only|hyper-v|vpn|wireguard|tailscale|zerotier|bluetooth)",
    re.IGNORECASE,
)
WIRELESS_INTERFACE_PATTERN = re.compile(r"wl|wi-?fi|wireless|en0", re.IGNORECASE)
# Windows may name VirtualBox's interface "Ethernet 2", so it is also recognised by its default subnet.
VIRTUALBOX_NETWORK = ipaddress.IPv4Network("192.168.56.0/24")


def get_classroom_hosts() -> list[str]:
    return os.environ.get(CLASSROOM_HOST_VARIABLE, "").split()


def list_local_addresses() -> list[str]:
    """Return this machine's IPv4 addresses, the most likely to be reachable first. No packet is sent."""
    active_names = {name for name, status in psutil.net_if_stats().items() if status.isup}
    interfaces = [
        (name, ipaddress.IPv4Address(entry.address))
        for name, addresses in psutil.net_if_addrs().items()
        for entry in addresses
        if name in active_names and entry.family == socket.AF_INET
    ]
    return [str(address) for _, address in sorted(interfaces, key=_rank_interface) if not address.is_loopback]


def _rank_interface(interface: tuple[str, ipaddress.IPv4Address]) -> tuple[bool, ...]:
    """Return a sort key: the signs that students cannot reach the address, the strongest first."""
    name, address = interface
    is_virtual = bool(VIRTUAL_INTERFACE_PATTERN.match(name)) or address in VIRTUALBOX_NETWORK
    return (
        address.is_link_local,
        is_virtual,
        not WIRELESS_INTERFACE_PATTERN.match(name),
        not address.is_private,
    )


def render_qr_svg(link: str) -> bytes:
    buffer = io.BytesIO()
    segno.make_qr(link, error="l").save(buffer, kind="svg", light="#fff", border=3, omitsize=True)
    return buffer.getvalue()
