"""An instance as DescribeInstances shows it: at full size, in the order of AWS's service model."""

from aws_emulator.world import ACCOUNT

STATE_CODES = {
    "pending": 0,
    "running": 16,
    "shutting-down": 32,
    "terminated": 48,
    "stopping": 64,
    "stopped": 80,
}
LAUNCHED = "2025-03-01T12:00:00.000Z"
NETWORK = {"subnetId": "subnet-0a1b2c3d4e5f60718", "vpcId": "vpc-0a1b2c3d4e5f60718"}
SECURITY_GROUPS = [{"groupId": "sg-0a1b2c3d4e5f60718", "groupName": "training"}]


def private_name(ip, region):
    return f"ip-{ip.replace('.', '-')}.{region}.compute.internal"


def public_name(ip, region):
    return f"ec2-{ip.replace('.', '-')}.{region}.compute.amazonaws.com" if ip else ""


def _interface(region, index, ip, public_ip=None, ipv6=None, is_primary=False):
    association = public_ip and {
        "ipOwnerId": "amazon",
        "publicDnsName": public_name(public_ip, region),
        "publicIp": public_ip,
    }
    address = {"privateDnsName": private_name(ip, region), "privateIpAddress": ip}
    return {
        "association": association,
        "attachment": {
            "attachTime": LAUNCHED,
            "attachmentId": "eni-attach-0a1b2c3d4e5f60718",
            "deleteOnTermination": True,
            "deviceIndex": index,
            "status": "attached",
            "networkCardIndex": 0,
        },
        "description": "",
        "groupSet": SECURITY_GROUPS,
        "ipv6AddressesSet": [{"ipv6Address": ipv6, "isPrimaryIpv6": is_primary}] if ipv6 else [],
        "macAddress": "02:1a:2b:3c:4d:5e",
        "networkInterfaceId": f"eni-0a1b2c3d4e5f6071{index}",
        "ownerId": ACCOUNT,
        **address,
        "privateIpAddressesSet": [{"association": association, "primary": True, **address}],
        "sourceDestCheck": True,
        "status": "in-use",
        **NETWORK,
        "interfaceType": "interface",
    }


def _interfaces(instance, region):
    own = _interface(
        region, 0, instance.ip, instance.public_ip, instance.ipv6, instance.primary_ipv6
    )
    if not instance.second_ip:
        return [own]
    return [_interface(region, 1, instance.second_ip, ipv6="2001:db8:ffff::1"), own]


def item_of(instance, region):
    exists = instance.state != "terminated"
    public_ip = instance.public_ip if instance.state == "running" else None
    disk = {
        "attachTime": LAUNCHED,
        "deleteOnTermination": True,
        "status": "attached",
        "volumeId": "vol-0a1b2c3d4e5f60718",
    }
    return {
        "architecture": "x86_64",
        "blockDeviceMapping": [{"deviceName": "/dev/xvda", "ebs": disk}],
        "clientToken": "5f1c6a0e-8d3b-4c7a-9e2f-1b0d4a6c8e97",
        "ebsOptimized": True,
        "enaSupport": True,
        "hypervisor": "xen",
        "networkInterfaceSet": _interfaces(instance, region) if exists else [],
        "rootDeviceName": "/dev/xvda",
        "rootDeviceType": "ebs",
        "groupSet": SECURITY_GROUPS,
        "sourceDestCheck": True,
        "tagSet": [{"key": key, "value": value} for key, value in instance.all_tags().items()],
        "virtualizationType": "hvm",
        "cpuOptions": {"coreCount": 96, "threadsPerCore": 2},
        "capacityReservationSpecification": {"capacityReservationPreference": "open"},
        "hibernationOptions": {"configured": False},
        "metadataOptions": {
            "state": "applied",
            "httpTokens": "required",
            "httpPutResponseHopLimit": 1,
            "httpEndpoint": "enabled",
        },
        "enclaveOptions": {"enabled": False},
        "platformDetails": "Linux/UNIX",
        "usageOperation": "RunInstances",
        "ipv6Address": instance.ipv6 if exists and instance.primary_ipv6 else None,
        "maintenanceOptions": {"autoRecovery": "default"},
        "instanceId": instance.id,
        "imageId": "ami-0a1b2c3d4e5f60718",
        "instanceState": {"code": STATE_CODES[instance.state], "name": instance.state},
        "privateDnsName": private_name(instance.ip, region) if exists else "",
        "dnsName": public_name(public_ip, region),
        "reason": "",
        "amiLaunchIndex": 0,
        "productCodes": [],
        "instanceType": "p5.48xlarge",
        "launchTime": LAUNCHED,
        "placement": {
            "groupName": "",
            "tenancy": "default",
            "availabilityZone": region + instance.zone,
        },
        "monitoring": {"state": "disabled"},
        **NETWORK,
        "privateIpAddress": instance.ip if exists else None,
        "ipAddress": public_ip,
    }
