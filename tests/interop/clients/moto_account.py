"""Fills a moto server and turns its signature checking on. Prints the keys and boto3's listings."""

import json
import os
import sys
import urllib.request

import boto3

ec2, scaling, iam, sts = map(boto3.client, ("ec2", "autoscaling", "iam", "sts"))


def policy(*actions, **more):
    statement = {"Effect": "Allow", "Action": actions, **(more or {"Resource": "*"})}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def variables(key):
    names = {
        "AccessKeyId": "AWS_ACCESS_KEY_ID",
        "SecretAccessKey": "AWS_SECRET_ACCESS_KEY",
        "SessionToken": "AWS_SESSION_TOKEN",
    }
    return {names[name]: value for name, value in key.items() if name in names}


def user(name, *actions):
    iam.create_user(UserName=name)
    iam.put_user_policy(UserName=name, PolicyName="own", PolicyDocument=policy(*actions))
    return variables(iam.create_access_key(UserName=name)["AccessKey"])


def role(name, *actions):
    trust = policy("sts:AssumeRole", Principal={"AWS": "*"})
    arn = iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
    iam.put_role_policy(RoleName=name, PolicyName="own", PolicyDocument=policy(*actions))
    return variables(sts.assume_role(RoleArn=arn, RoleSessionName="test")["Credentials"])


def launch(image, count, **tags):
    tags = [{"ResourceType": "instance", "Tags": [{"Key": k, "Value": v} for k, v in tags.items()]}]
    made = ec2.run_instances(ImageId=image, MinCount=count, MaxCount=count, TagSpecifications=tags)
    return [each["InstanceId"] for each in made["Instances"]]


def in_service(client):
    (group,) = client.describe_auto_scaling_groups(AutoScalingGroupNames=["g"])["AutoScalingGroups"]
    return [i["InstanceId"] for i in group["Instances"] if i["LifecycleState"] == "InService"]


def running(client, filters, **query):
    filters = filters | {"instance-state-name": "running"}
    query["Filters"] = [{"Name": name, "Values": [value]} for name, value in filters.items()]
    pages = client.get_paginator("describe_instances").paginate(**query)
    return sorted(pages.search("Reservations[].Instances[]"), key=lambda each: each["InstanceId"])


image = ec2.register_image(Name="image")["ImageId"]
scaling.create_launch_configuration(
    LaunchConfigurationName="c", ImageId=image, InstanceType="t2.micro"
)
scaling.create_auto_scaling_group(
    AutoScalingGroupName="g",
    LaunchConfigurationName="c",
    MinSize=0,
    MaxSize=9,
    DesiredCapacity=5,
    AvailabilityZones=[os.environ["AWS_DEFAULT_REGION"] + "a"],
)
scaling.enter_standby(
    AutoScalingGroupName="g",
    InstanceIds=in_service(scaling)[:1],
    ShouldDecrementDesiredCapacity=True,
)
stopped, ended, *_ = launch(image, 5, job="a b&c/é", team="x")
launch(image, 1, job="a b&c/é", team="y")
ec2.stop_instances(InstanceIds=[stopped])
ec2.terminate_instances(InstanceIds=[ended])

needed = ("ec2:DescribeInstances", "autoscaling:DescribeAutoScalingGroups")
keys = {
    "user": user("reader", *needed),
    "role": role("node", *needed),
    **{f"only {each}": user(each.partition(":")[0], each) for each in needed},
}
switch = os.environ["AWS_ENDPOINT_URL"] + "/moto-api/reset-auth"
urllib.request.urlopen(urllib.request.Request(switch, b"0", {"Content-Type": "text/plain"})).close()

reader = {name.lower(): value for name, value in keys["user"].items()}
ec2, scaling = (boto3.client(name, **reader) for name in ("ec2", "autoscaling"))
listings = {
    "group": running(ec2, {}, InstanceIds=in_service(scaling)),
    "tagged": running(ec2, {"tag:job": "a b&c/é", "tag:team": "x"}),
}
json.dump({"keys": keys, **listings}, sys.stdout, default=str)
