#!/usr/bin/env bash
# azure.sh replace|reboot|instance-id: acts on the scale set instance in $PROVIDER_ID.
# It has not run against an account.
set -euo pipefail

if [[ -z ${PROVIDER_ID-} ]]; then
	echo "the Node ${NODE_NAME-} is gone or has no spec.providerID, which the cloud's controller manager or kubelet's --provider-id sets" >&2
	exit 1
fi

pattern='^azure:///subscriptions/([^/]+)/resourceGroups/([^/]+)/providers/Microsoft\.Compute/virtualMachineScaleSets/([^/]+)/virtualMachines/([0-9]+)$'
if [[ ! $PROVIDER_ID =~ $pattern ]]; then
	echo "the provider ID '$PROVIDER_ID' is not that of a Uniform scale set's instance" >&2
	exit 1
fi
scale_set=(--subscription "${BASH_REMATCH[1]}" --resource-group "${BASH_REMATCH[2]}" --name "${BASH_REMATCH[3]}")
instance=${BASH_REMATCH[4]}

vmss() { az vmss "$@" "${scale_set[@]}" --output tsv; }
# Node names are the computer names in lower case. A new machine may get an old name.
members() { vmss list-instances --query '[].[vmId, osProfile.computerName]' | tr '[:upper:]' '[:lower:]' | sort; }

case ${1-} in
instance-id)
	# az itself exits with 3, for a scale set that it cannot find.
	id=$(vmss list-instances --query "[?instanceId=='$instance'].vmId") || exit 1
	[[ -z $id ]] && exit 3
	echo "$id"
	;;
reboot)
	# A restart would shut down in order, and kubelet may then end its pods for good.
	vmss stop --instance-ids "$instance" --skip-shutdown
	vmss start --instance-ids "$instance"
	;;
replace)
	# Reimaging would keep the machine's ID, so it is deleted, and the set grows back.
	capacity=$(vmss show --query sku.capacity)
	before=$(members)
	vmss delete-instances --instance-ids "$instance" >&2
	vmss scale --new-capacity "$capacity" >/dev/null
	now=$(members)
	name=$(comm -13 <(echo "$before") <(echo "$now") | head -n 1 | cut -f 2)
	if [[ -z $name ]]; then
		echo "the scale set has no new instance" >&2
		exit 1
	fi
	echo "NODE_NAME=$name"
	;;
*)
	echo "usage: $0 replace|reboot|instance-id" >&2
	exit 2
	;;
esac
