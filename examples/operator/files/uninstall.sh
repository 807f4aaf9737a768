#!/bin/sh
# With the operator gone, nothing would take its finalizer off a Widget.
if [ -n "$(kubectl get widgets --all-namespaces --output name 2>/dev/null)" ]; then
	echo "error: delete all Widgets first" >&2
	exit 1
fi
exec kubectl delete --ignore-not-found -f operator.yaml
