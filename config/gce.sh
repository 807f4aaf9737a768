#!/usr/bin/env bash
# gce.sh replace|reboot|instance-id: acts on the instance in $PROVIDER_ID.
# It has not run against an account.
set -euo pipefail

if [[ -z ${PROVIDER_ID-} ]]; then
	echo "the Node ${NODE_NAME-} is gone or has no spec.providerID, which the cloud's controller manager or kubelet's --provider-id sets" >&2
	exit 1
fi

if [[ ! $PROVIDER_ID =~ ^gce://([^/]+)/([^/]+)/([a-z][-a-z0-9]*)$ ]]; then
	echo "the provider ID '$PROVIDER_ID' is not gce://PROJECT/ZONE/NAME" >&2
	exit 1
fi
project=${BASH_REMATCH[1]} zone=${BASH_REMATCH[2]} name=${BASH_REMATCH[3]}

compute() { gcloud compute "$@" --project="$project" --quiet; }
describe() { compute instances describe "$name" --zone="$zone" --format="value($1)"; }

case ${1-} in
instance-id)
	# The ID goes straight out. Only the complaint is kept.
	if { complaint=$(describe id 2>&1 >&3); } 3>&1; then exit 0; fi
	echo "$complaint" >&2
	[[ $complaint == *"/instances/$name' was not found"* ]] && exit 3
	exit 1
	;;
reboot)
	compute instances reset "$name" --zone="$zone"
	;;
replace)
	# The group brings the instance back under the same name.
	creator=$(describe metadata.items.created-by)
	if [[ ! $creator =~ /(zone|region)s/([^/]+)/instanceGroupManagers/([^/]+)$ ]]; then
		echo "$name is in no managed instance group, so nothing would replace it" >&2
		exit 1
	fi
	group=("${BASH_REMATCH[3]}" "--${BASH_REMATCH[1]}=${BASH_REMATCH[2]}")
	compute instance-groups managed recreate-instances "${group[@]}" --instances="$name"
	compute instance-groups managed wait-until "${group[@]}" --stable
	;;
*)
	echo "usage: $0 replace|reboot|instance-id" >&2
	exit 2
	;;
esac
