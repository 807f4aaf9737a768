#!/usr/bin/env bash
# ec2.sh replace|reboot|instance-id: acts on the instance in $PROVIDER_ID.
# It has not run against an account.
set -euo pipefail

if [[ -z ${PROVIDER_ID-} ]]; then
	echo "the Node ${NODE_NAME-} is gone or has no spec.providerID, which the cloud's controller manager or kubelet's --provider-id sets" >&2
	exit 1
fi

if [[ ! $PROVIDER_ID =~ ^aws:///([-a-z]+-[0-9]+)[^/]*/(i-[0-9a-f]+)$ ]]; then
	echo "the provider ID '$PROVIDER_ID' is not aws:///ZONE/INSTANCE" >&2
	exit 1
fi
region=${BASH_REMATCH[1]} instance=${BASH_REMATCH[2]}

call() { AWS_PAGER='' aws "$@" --region "$region" --output text; }
find_group() { call autoscaling describe-auto-scaling-instances --instance-ids "$instance" --query 'AutoScalingInstances[].AutoScalingGroupName'; }
describe_group() { call autoscaling describe-auto-scaling-groups --auto-scaling-group-names "$1" --query "AutoScalingGroups[].$2"; }
members() { describe_group "$1" 'Instances[].[InstanceId]' | sort; }

case ${1-} in
instance-id)
	# A filter answers an unknown ID with an empty list, so each error stays an error.
	state=$(call ec2 describe-instances --filters "Name=instance-id,Values=$instance" \
		--query 'Reservations[].Instances[].State.Name') || exit 1
	[[ -z $state || $state == terminated ]] && exit 3
	echo "$instance"
	;;
reboot)
	# A group would replace an instance that it finds stopped.
	group=$(find_group)
	if [[ -n $group ]]; then
		suspended=$(describe_group "$group" 'SuspendedProcesses[].ProcessName')
		paused=()
		for process in HealthCheck ReplaceUnhealthy; do
			[[ $suspended == *$process* ]] || paused+=("$process")
		done
		if ((${#paused[@]})); then
			trap 'call autoscaling resume-processes --auto-scaling-group-name "$group" --scaling-processes "${paused[@]}"' EXIT
			call autoscaling suspend-processes --auto-scaling-group-name "$group" --scaling-processes "${paused[@]}"
		fi
	fi
	# reboot-instances would shut down in order, and kubelet may then end its pods for good.
	call ec2 stop-instances --instance-ids "$instance" --skip-os-shutdown >&2
	call ec2 wait instance-stopped --instance-ids "$instance"
	call ec2 start-instances --instance-ids "$instance" >&2
	call ec2 wait instance-running --instance-ids "$instance"
	;;
replace)
	group=$(find_group)
	if [[ -z $group ]]; then
		echo "$instance is in no Auto Scaling group, so nothing would replace it" >&2
		exit 1
	fi
	before=$(members "$group")
	# Not through the group, whose lifecycle hooks would drain the node first.
	call ec2 terminate-instances --instance-ids "$instance" --skip-os-shutdown >&2
	call ec2 wait instance-terminated --instance-ids "$instance"
	while :; do
		now=$(members "$group")
		successor=$(comm -13 <(echo "$before") <(echo "$now") | head -n 1)
		[[ -n $successor ]] && break
		sleep 10
	done
	call ec2 wait instance-running --instance-ids "$successor"
	name=$(call ec2 describe-instances --instance-ids "$successor" --query 'Reservations[].Instances[].PrivateDnsName')
	echo "NODE_NAME=$name"
	;;
*)
	echo "usage: $0 replace|reboot|instance-id" >&2
	exit 2
	;;
esac
